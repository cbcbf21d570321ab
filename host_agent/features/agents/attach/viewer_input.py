"""What passes between a viewer and the daemon, beside the agent's output."""

import asyncio
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Annotated

from msgspec import Meta

from host_agent.base.channel import Closed, Json
from host_agent.operations.arguments import convert
from host_agent.operations.call import Call
from host_agent.terminal.viewers import Viewer
from shared.errors import LongwireError, ReportedError

_Side = Annotated[int, Meta(ge=0, le=10_000)]

_BEAT = 2.0  # seconds
_HELD_UP = 4.0
_DRIFT = 1.001  # the most by which two machines' clocks differ in pace


class ViewerInput:
    """Passes on a viewer's keys, but not late ones, which would meet a screen that nobody saw."""

    def __init__(self, viewer: Viewer, on_enter: Callable[[], None]) -> None:
        self._viewer, self._on_enter = viewer, on_enter
        self._last: tuple[float, float] | None = None  # when a frame was sent, by its own clock, and came
        self._is_late = False

    async def pass_on(self, call: Call) -> None:
        with closing(self._viewer), suppress(Closed, ReportedError):
            await call.follow(self._take)

    def check_in_time(self) -> None:
        if self._is_late:
            raise LongwireError("keys_late", "The connection stalled, so the keys of that time were dropped.")

    def _take(self, header: Json, data: bytes) -> None:
        if "clock" in header:
            sent, came = convert(header["clock"], float, "The clock"), time.monotonic()
            if self._last:
                self._is_late = came - self._last[1] > (sent - self._last[0]) * _DRIFT + _HELD_UP
            self._last = sent, came
            self.check_in_time()
        if "resize" in header:
            self._viewer.resize(*window(header["resize"]))
        elif header.get("redraw"):
            self._viewer.redraw()
        elif header.get("input"):
            self._viewer.type(data)
            if b"\r" in data or b"\x1b[13u" in data:
                self._on_enter()


async def beat(call: Call) -> None:
    """A heartbeat lets a viewer tell a quiet agent from a daemon that has stopped answering."""
    while True:
        await call.tell({"output": True, "beat": True})
        await asyncio.sleep(_BEAT)


def window(value: object) -> tuple[int, int]:
    return convert(value, tuple[_Side, _Side], "The size")
