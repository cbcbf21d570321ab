"""What the mock model answers: a test names a cue, and the actions that a prompt with that cue sets off."""

import re
import threading

from tests.support.mock_model import Say, Shell, Tool


class Scene:
    """`turns` are the requests that it has answered. After its last action it says `finished CUE`."""

    def __init__(self, cue, actions):
        self.cue = cue
        self.turns = []
        self._actions = list(actions)

    @property
    def results(self):
        return [turn.tool_result for turn in self.turns[1:]]

    def next_action(self, turn):
        self.turns.append(turn)
        return self._actions.pop(0) if self._actions else Say(f"finished {self.cue}")


class Pause:
    """An action that keeps the model thinking until it is released."""

    def __init__(self, then):
        self._then = then
        self._released = threading.Event()

    def release(self):
        self._released.set()

    def __call__(self, turn):
        self._released.wait()
        return self._then


class Script:
    def __init__(self):
        self._scenes = []
        self._pauses = []
        self.failure = None  # while it is set, the answer to every request

    def on(self, cue, *actions) -> Scene:
        """An action may be a function of the turn."""
        self._scenes.append(scene := Scene(cue, actions))
        return scene

    def pause(self, then) -> Pause:
        self._pauses.append(pause := Pause(then))
        return pause

    def close(self):
        for pause in self._pauses:
            pause.release()

    def __call__(self, turn):
        if self.failure:
            return self.failure
        scene = next((scene for scene in reversed(self._scenes) if scene.cue in turn.text), None)
        action = scene.next_action(turn) if scene else Say("ok")
        return action(turn) if callable(action) else action


def reply_as_told(answer):
    """An action that knows nothing of Longwire but what the frame says."""

    def follow(turn):
        if command := re.search(r"To answer, run: (.*)'your answer'", turn.text):
            return Shell(f"{command[1]}'{answer}'")
        tool = re.search(r"Answer with the `(\w+)` tool .* the (\w+) (\w+)", turn.text)
        return Tool(tool[1], {tool[2]: tool[3], "body": answer})

    return follow
