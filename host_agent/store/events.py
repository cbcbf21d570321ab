"""The event log. A change appends its event in the same transaction; listeners hear it after the commit."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from msgspec import Struct

from host_agent.base.clock import now
from host_agent.store.database import Database
from shared import limits
from shared.codec import encode

log = logging.getLogger(__name__)

_PAGE = 2000
_UNREAD = 1000  # for one watcher, which beyond that misses the oldest


class Event(Struct, frozen=True):
    type: str  # agent, remote_agent, message, host, roster, feed, link, news, or a shared table's name
    subject: str
    data: Any


class News(Struct, frozen=True):
    """Something that the person should hear of, such as a new host or a forged envelope."""

    code: str
    text: str
    time: int


class EventLog:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.standing_news: Callable[[], list[News]] = list  # told every time, until it is dealt with
        self._listeners: dict[str, list[Callable[[Event], None]]] = defaultdict(list)
        self._watchers: dict[str, list[asyncio.Queue[Event]]] = {}

    def append(self, type: str, subject: str, data: object, task: str | None = None) -> None:
        with self._database.transaction():
            self._database.execute(
                "INSERT INTO events (time, type, task, subject, data) VALUES (?, ?, ?, ?, ?)",
                *(now(), type, task, subject, encode(data)),
            )
            self.tell(Event(type, subject, data))

    def tell(self, event: Event) -> None:
        """Watchers and listeners hear it after this transaction. Nothing is logged."""
        self._database.after_commit(partial(self._wake, event))
        for listener in self._listeners[event.type]:
            self._database.after_commit(partial(listener, event))

    def nudge(self, subject: str) -> None:
        """Make those who watch `subject` look again after this transaction. Nothing is logged."""
        self._database.after_commit(partial(self._wake, Event("nudge", subject, None)))

    def listen(self, type: str, listener: Callable[[Event], None]) -> None:
        self._listeners[type].append(listener)

    @contextmanager
    def watch(self, *subjects: str) -> Iterator[asyncio.Queue[Event]]:
        """Every event about these subjects from now on, so that none falls between two looks."""
        queue: asyncio.Queue[Event] = asyncio.Queue(_UNREAD)
        for subject in subjects:
            self._watchers.setdefault(subject, []).append(queue)
        try:
            yield queue
        finally:
            for subject in subjects:
                self._watchers[subject].remove(queue)
                if not self._watchers[subject]:
                    del self._watchers[subject]

    async def until(self, holds: Callable[[], object], *subjects: str, timeout: float | None) -> bool:
        """Wait until something about these subjects is true. False if time ran out."""
        with self.watch(*subjects) as changes:
            try:
                async with asyncio.timeout(timeout):
                    while not holds():
                        await changes.get()
            except TimeoutError:
                return False
        return True

    def announce(self, code: str, text: str) -> None:
        if not any(news.text == text for news in self._recent_news()):
            log.warning("%s: %s", code, text)
            self.append("news", code, News(code, text, now()))

    def news(self) -> list[News]:
        return self.standing_news() + self._recent_news()

    def _recent_news(self) -> list[News]:
        """The latest of the past day, oldest first."""
        rows = self._database.execute(
            "SELECT data FROM events WHERE type = 'news' ORDER BY number DESC LIMIT 20"
        )
        latest = (self._database.decode(data, News) for (data,) in reversed(rows.fetchall()))
        return [news for news in latest if news.time > now() - 86_400_000]

    def unheard_news(self) -> list[News]:
        heard = self._database.get("news_heard", int) or 0
        unheard = [news for news in self._recent_news() if news.time > heard]
        if unheard:
            self._database.put("news_heard", unheard[-1].time)
        return self.standing_news() + unheard

    def prune(self, before: int) -> bool:
        """Some of the oldest. Whether there may be more. Those that a wrong clock dated ahead go too."""
        oldest = "SELECT number, time FROM events ORDER BY number LIMIT ?"
        old = f"SELECT number FROM ({oldest}) WHERE time NOT BETWEEN ? AND ?"
        with self._database.transaction():
            return bool(
                self._database.execute(
                    f"DELETE FROM events WHERE number IN ({old})", _PAGE, before, now() + limits.DAY
                ).rowcount
            )

    def _wake(self, event: Event) -> None:
        for queue in self._watchers.get(event.subject, ()):
            if queue.full():
                queue.get_nowait()
            queue.put_nowait(event)
