"""Who is waiting on what, right now."""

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

    def on_leave(self, listener: Callable[[str], None]) -> None:
        """What was kept back for a waiter must go the usual way once it has left."""
        self._on_leave.append(listener)

    def has_sender(self, message: str) -> bool:
        return message in self._senders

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
            for listener in self._on_leave:
                listener(message)

    @contextmanager
    def settling(self, agent: Party) -> Iterator[None]:
        """One at a time: two could not tell whose turn it was that ended."""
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
