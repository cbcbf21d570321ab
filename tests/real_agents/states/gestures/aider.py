from tests.real_agents.states.gestures.base import Gestures


class Aider(Gestures):
    kind = "aider"
    flags = ()  # it asks before every command
    retries_for = 120
    new_conversation = "/clear"

    def full_mode(self, stage):
        stage.flags = ["--mode", "full"]
