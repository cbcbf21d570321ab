from datetime import UTC, datetime

import pytest

from host_agent.agents.resets import seconds_until_reset

NOON = datetime(2026, 1, 15, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("screen", "hours"),
    [
        ("You've hit your limit · resets 3pm (UTC)", 3),
        ("You've hit your limit · resets 11:30am (Europe/Berlin)", 22.5),
        ("resets 1pm (UTC)\nresets Jan 17, 12am (UTC)", 12),
        ("You've hit your usage limit. Try again in 1 day 2 hours 30 minutes.", 26.5),
        ("Usage limit reached [retrying in ~1 week attempt #1]", 168),
    ],
)
def test_the_latest_stated_reset_is_found(screen, hours):
    assert seconds_until_reset(screen, NOON) == hours * 3600


@pytest.mark.parametrize(
    "screen", ["Usage limit reached", "resets 3:99pm (UTC)", "resets 3pm (Nowhere/Land)"]
)
def test_what_is_not_understood_gives_none(screen):
    assert seconds_until_reset(screen, NOON) is None
