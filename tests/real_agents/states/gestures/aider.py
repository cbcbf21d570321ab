from tests.real_agents.states.gestures.base import Gestures


class Aider(Gestures):
    kind = "aider"
    flags = ()  # it asks before every command
