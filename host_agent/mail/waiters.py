"""Which commands are waiting right now: for a message that they sent, or for an agent to settle."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from host_agent.access.party import Party
from shared.errors import LongwireError


class Waiters:
    def __init__(self) -> None:
        self._senders: Counter[str] = Counter()
        self._for_reply: Counter[str] = Counter()
        self._settling: set[str] = set()
        self._on_leave: list[Callable[[str], None]] = []
        self._someone_left = asyncio.Event()

    def on_leave(self, listener: Callable[[str], None]) -> None:
        """The listener gets the message's id. A reply that was kept for the waiter can then be typed."""
        self._on_leave.append(listener)

    def has_sender(self, message: str) -> bool:
        return message in self._senders

    async def until_sender_leaves(self, message: str) -> None:
        while self.has_sender(message):
            self._someone_left.clear()
            await self._someone_left.wait()

    def wants_reply_to(self, message: str) -> bool:
        return message in self._for_reply

    @contextmanager
    def sender_of(self, message: str, *, for_reply: bool) -> Iterator[None]:
        me, me_for_reply = Counter([message]), Counter([message] * for_reply)
        self._senders += me
        self._for_reply += me_for_reply
        try:
            yield
        finally:
            self._senders -= me
            self._for_reply -= me_for_reply
            self._someone_left.set()
            for listener in self._on_leave:
                listener(message)

    @contextmanager
    def settling(self, agent: Party) -> Iterator[None]:
        """Only one command at a time may wait for an agent: two could not tell whose turn had ended."""
        if agent.id in self._settling:
            raise LongwireError(
                "wait_in_progress",
                f"Another command is already waiting for {agent.label} to settle, and nothing was sent. "
                "Wait for a reply with --ask --wait, or send without --wait.",
            )
        self._settling.add(agent.id)
        try:
            yield
        finally:
            self._settling.discard(agent.id)
