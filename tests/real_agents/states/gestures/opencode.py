from tests.real_agents.states.gestures.base import Gestures


class OpenCode(Gestures):
    kind = "opencode"
