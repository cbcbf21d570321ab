"""Turns states into test cases: one for each kind that can be in it, and each way of reaching that kind."""

import pytest

from tests.real_agents.states.gestures.aider import Aider
from tests.real_agents.states.gestures.claude import Claude
from tests.real_agents.states.gestures.codex import Codex
from tests.real_agents.states.gestures.gemini import Gemini
from tests.real_agents.states.gestures.opencode import OpenCode

GESTURES = (Aider(), Gemini(), OpenCode(), Codex(), Claude())  # the slowest first


def cases(*, needs=None, kinds=None, ways=None, quick=False):
    """Every change runs all of Claude Code's channel, and the `quick` states for the rest; `-m long` all."""
    return [
        (gestures, way, () if quick or (gestures.kind, way) == ("claude", "channel") else pytest.mark.long)
        for gestures in GESTURES
        for way in gestures.ways
        if (not needs or hasattr(gestures, needs))
        and (way, needs) not in gestures.lacks
        and gestures.kind in (kinds or [gestures.kind])
        and way in (ways or [way])
    ]


def on_stage(**which):
    """For a test that takes the `stage` fixture."""
    params = [
        pytest.param((gestures, way), id=f"{gestures.kind}-{way}", marks=marks)
        for gestures, way, marks in cases(**which)
    ]
    return pytest.mark.parametrize("stage", params, indirect=True)
