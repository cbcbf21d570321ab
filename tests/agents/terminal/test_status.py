import pytest

from host_agent.agents.terminal.status import ScreenStatus
from host_agent.kind_support.reading import Reading
from shared.status import AgentStatus


def status_at(tracker, now, screen):
    return tracker.find(now, lambda: Reading(AgentStatus(screen), "screen")).status


@pytest.fixture
def prompted():
    tracker = ScreenStatus(ready_after=0, turn_lag=30, was_ready=True)
    assert status_at(tracker, 0, "idle") == "idle"
    tracker.note_prompt(1)
    assert status_at(tracker, 9, "idle") == "working"
    return tracker


def test_a_turn_that_is_slow_to_show_ends_when_the_screen_has_shown_it(prompted):
    assert status_at(prompted, 10, "working") == "working"
    status_at(prompted, 11, "idle")
    assert status_at(prompted, 12, "idle") == "idle"


def test_a_turn_that_never_shows_ends_by_its_hook(prompted):
    prompted.note_event("stop", "Stop", 10)
    assert status_at(prompted, 10, "idle") == "idle"


def test_a_turn_that_never_shows_lapses(prompted):
    assert status_at(prompted, 32, "idle") == "idle"
