"""Ending a program that was started in a session of its own, with all that it has started there."""

import asyncio
import os
import signal
import time
from contextlib import suppress

GRACE = 2.0  # time for git to remove its locks, and less than `stop` gives a chat's console


async def end_group(group: int) -> None:
    """The whole group gets the grace, since its leader may exit while the others are still clearing up."""
    deadline = time.monotonic() + GRACE
    with suppress(ProcessLookupError, PermissionError):  # macOS says the latter of a group of zombies
        os.killpg(group, signal.SIGTERM)
        while time.monotonic() < deadline:
            await asyncio.sleep(0.01)
            os.killpg(group, 0)  # raises once the group is empty
        os.killpg(group, signal.SIGKILL)
