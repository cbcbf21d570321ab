from tests.real_agents.states.gestures.base import Gestures


class Gemini(Gestures):
    kind = "gemini"
