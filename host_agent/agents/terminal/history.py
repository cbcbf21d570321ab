"""The questions that a typed agent's own history can answer while it runs."""

import asyncio
from collections.abc import Callable
from typing import Self

from msgspec import Struct

from host_agent.agents.driver import Outcome, Refusal, Verdict
from host_agent.agents.terminal import matching
from host_agent.kinds.calls import Call
from host_agent.kinds.endings import Ending
from host_agent.kinds.kind import Kind
from host_agent.transcripts.entry import Source
from host_agent.transcripts.reader import ENDINGS, read_ending, read_open_calls, read_since

Locate = Callable[[], Source]  # asked anew each time, since an agent may move on to another conversation

LAG = 2.0  # how long after its screen an agent may write something down
FIRST_PAUSE, _LONGEST_PAUSE = 0.02, 0.5


def next_pause(pause: float) -> float:
    """Between two looks at a history that does not have the answer yet."""
    return min(pause * 1.5, _LONGEST_PAUSE)


class History(Struct, frozen=True):
    """Times are in seconds since the epoch."""

    reader: str
    locate: Locate

    @classmethod
    def of(cls, kind: Kind, locate: Locate | None) -> Self | None:
        is_known = kind.transcript in ENDINGS
        return cls(kind.transcript, locate) if locate and kind.transcript and is_known else None

    async def ending(self, after: float) -> Ending | None:
        ended = await asyncio.to_thread(read_ending, self.reader, self.locate(), after)
        return ended.ending if ended else None

    async def has_news(self, after: float) -> bool:
        return bool(await asyncio.to_thread(read_since, self.reader, self.locate(), after))

    async def receipt(self, text: str, after: float) -> Verdict | None:
        """What became of a prompt that was entered later than `after`, if the history says."""
        return await asyncio.to_thread(self._receipt, self.locate(), text, after)

    def open_calls(self) -> list[Call]:
        """Blocks, for as long as the last few lines take to read."""
        return read_open_calls(self.reader, self.locate())

    def _receipt(self, source: Source, text: str, after: float) -> Verdict | None:
        ended = read_ending(self.reader, source, after)
        # A hook may also turn an answer away, in the same words. Then the prompt is there before it.
        entries = read_since(self.reader, source, after)
        if any(entry.role == "user" and matching.contains(entry.text, text) for entry in entries):
            return Outcome.TAKEN
        return Refusal(ended.refusal) if ended and ended.refusal else None
