"""Noticing that a program has refused something which its launch added."""

import asyncio
import re
import time
from collections.abc import Callable, Mapping

from host_agent.agents.driver import Driver
from host_agent.kind_support.kind import Extra, Kind
from shared.status import AgentStatus

Refused = Mapping[Extra, str]  # with the reason, for a person

NOTHING: Refused = {}

_PATIENCE = 10.0  # a program may wait some seconds for a policy from a server
_LOOK = 0.01


async def refusals(kind: Kind, driver: Driver) -> Refused:
    """The extras that the program has refused.

    Only it knows its policies: it prints a refusal first, and exits.
    """
    if not kind.refuses:
        return NOTHING
    await _until(lambda: driver.state.status is not AgentStatus.STARTING or bool(driver.text().strip()))
    said = driver.text().replace("\n", "").strip()  # its lines are cut wherever the screen ends
    named = [extra for extra, pattern in kind.refuses.items() if re.search(pattern, said)]
    await _until(lambda: not named or driver.state.status is not AgentStatus.STARTING)
    if driver.state.status is not AgentStatus.EXITED:
        return NOTHING  # a resumed conversation may quote those words
    return dict.fromkeys(named, f"{kind.program} refused it: {said[:200]}")


async def _until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + _PATIENCE
    while not condition() and time.monotonic() < deadline:
        await asyncio.sleep(_LOOK)
