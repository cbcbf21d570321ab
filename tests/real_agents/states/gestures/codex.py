from tests.real_agents.states.gestures.base import Gestures


class Codex(Gestures):
    kind = "codex"
