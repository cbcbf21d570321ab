"""The questions that a typed agent's own history can answer while it runs."""

import asyncio
from collections.abc import Callable
from typing import Self

from msgspec import Struct

from host_agent.agents.terminal import matching
from host_agent.kind_support.calls import ToolCall
from host_agent.kind_support.endings import Ending
from host_agent.kind_support.kind import Kind
from host_agent.kind_support.transcripts.entry import HistorySource
from host_agent.kind_support.transcripts.reader import (
    TranscriptReader,
    read_ending,
    read_open_calls,
    read_since,
)
from host_agent.kind_support.verdicts import Outcome, Refusal, Verdict
from host_agent.kinds.adapters import reader_of

Locate = Callable[
    [], HistorySource
]  # asked anew each time, since an agent may move on to another conversation

LAG = 2.0  # how long after its screen an agent may write something down
FIRST_PAUSE, _LONGEST_PAUSE = 0.02, 0.5


def next_pause(pause: float) -> float:
    """The next pause between two looks at a history that doesn't have the answer yet."""
    return min(pause * 1.5, _LONGEST_PAUSE)


class AgentHistory(Struct, frozen=True):
    """One agent's history. Times are in seconds since the epoch."""

    reader: TranscriptReader
    locate: Locate

    @classmethod
    def of(cls, kind: Kind, locate: Locate | None) -> Self | None:
        return cls(reader, locate) if locate and (reader := reader_of(kind)) else None

    async def ending(self, after: float) -> Ending | None:
        ended = await asyncio.to_thread(read_ending, self.reader, self.locate(), after)
        return ended.ending if ended else None

    async def has_news(self, after: float) -> bool:
        return bool(await asyncio.to_thread(read_since, self.reader, self.locate(), after))

    async def receipt(self, text: str, after: float) -> Verdict | None:
        """What became of a prompt that was entered later than `after`, if the history says."""
        return await asyncio.to_thread(self._receipt, self.locate(), text, after)

    def open_calls(self) -> list[ToolCall]:
        """Blocks, for as long as the last few lines take to read."""
        return read_open_calls(self.reader, self.locate())

    def _receipt(self, source: HistorySource, text: str, after: float) -> Verdict | None:
        ended = read_ending(self.reader, source, after)
        # A hook may also turn an answer away, in the same words. Then the prompt is there before it.
        entries = read_since(self.reader, source, after)
        if any(entry.role == "user" and matching.contains(entry.text, text) for entry in entries):
            return Outcome.TAKEN
        return Refusal(ended.refusal) if ended and ended.refusal else None
