"""Noticing that a program has refused something which its launch added."""

import asyncio
import re
import time
from collections.abc import Mapping

from host_agent.agents.driver import Driver
from host_agent.kinds.kind import Extra, Kind
from shared.status import AgentStatus

Refused = Mapping[Extra, str]  # with the reason, for a person

NOTHING: Refused = {}

_FIRST_WORDS = 10.0  # it may wait some seconds for a policy from a server
_LOOK = 0.01


async def refusals(kind: Kind, driver: Driver) -> Refused:
    """Only the program knows all of its policies, and it names a refusal before it prints anything else."""
    deadline = time.monotonic() + _FIRST_WORDS if kind.refuses else 0
    while time.monotonic() < deadline and driver.state.status is AgentStatus.STARTING:
        if driver.text().strip():
            break
        await asyncio.sleep(_LOOK)
    said = driver.text().replace("\n", "").strip()  # its lines are cut wherever the screen ends
    return {
        extra: f"{kind.program} refused it: {said[:200]}"
        for extra, pattern in kind.refuses.items()
        if re.search(pattern, said)
    }
