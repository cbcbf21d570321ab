"""The one shape that every kind's history is read into."""

import json
from collections.abc import Iterator
from datetime import datetime
from itertools import islice, takewhile
from typing import Literal

from msgspec import Struct

from host_agent.kind_support.endings import Ending
from shared import limits

NO_REASON = "The hook gave no reason."
_MOST_RECENT = 200


class HistorySource(Struct, frozen=True):
    """What is known of where an agent's history lies."""

    session: str | None = None
    path: str | None = None  # from the agent's hooks or its launch
    cwd: str = "/"
    env: dict[str, str] = {}  # at least the variables that decide where that is


class Entry(Struct, frozen=True):
    role: Literal["user", "assistant", "tool"]
    text: str
    time: float | None = None  # seconds since the epoch


class Ended(Struct, frozen=True):
    ending: Ending
    time: float | None  # seconds since the epoch
    refusal: str | None = None  # why a hook turned its prompt away


def tool_call(name: str, arguments: object, time: float | None) -> Entry:
    """One line that says what the agent did. Results are left out: they are most of a history's bulk."""
    text = f"{name} {arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)}"
    cut = text if len(text) <= limits.MAX_TOOL_CALL else text[: limits.MAX_TOOL_CALL - 1] + "…"
    return Entry("tool", cut, time)


def since(newest_first: Iterator[Entry], after: float) -> list[Entry]:
    return list(takewhile(lambda entry: (entry.time or 0) > after, islice(newest_first, _MOST_RECENT)))


def parse_time(stamp: str | None) -> float | None:
    try:
        return datetime.fromisoformat(stamp or "").timestamp()
    except ValueError:
        return None
