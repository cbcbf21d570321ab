"""Events: a change publishes one in its own transaction, and listeners hear of it after the commit.

Each event's class lives beside the code that publishes it. A listener only wakes things or updates what is in
memory, and the database refuses its writes. What must be written after an event is a follow-up.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

from msgspec import Struct

from host_agent.base.clock import now
from host_agent.store.database import Database
from shared import limits
from shared.codec import encode

log = logging.getLogger(__name__)

_PAGE = 2000
_UNREAD = 1000  # events that one watcher may have waiting; beyond that it misses the oldest


class LogEntry(NamedTuple):
    """An event as the log stores it. The office reads old entries, so their format must not change."""

    type: str
    subject: str  # also wakes those who `watch` it
    data: object
    task: str | None = None


class Event(Struct, frozen=True):
    def log_entry(self) -> LogEntry | None:
        """None for an event that is not logged."""
        return None

    def topics(self) -> tuple[Hashable, ...]:
        """What it can be listened for by: its class, and each class that it derives from."""
        return type(self).__mro__


E = TypeVar("E", bound=Event)


@dataclass(frozen=True)
class Topic(Generic[E]):
    """Some of the events of one class, such as the changes of one table."""

    name: str


class News(Event, frozen=True):
    """Something that the person should hear of, such as a new host or a forged envelope."""

    code: str
    text: str
    time: int

    def log_entry(self) -> LogEntry:
        return LogEntry("news", self.code, self)


class EventLog:
    """`standing_news` gives the news that is told every time, until the person has dealt with it."""

    def __init__(self, database: Database, standing_news: Callable[[], list[News]] = list) -> None:
        self._database = database
        self.standing_news = standing_news
        self._subscribers: dict[Hashable, list[Callable[[Any], None]]] = defaultdict(list)
        self._watchers: dict[str, list[asyncio.Queue[Event]]] = {}

    def publish(self, event: Event) -> None:
        """Inside the transaction of the change. An event that is only about memory needs none."""
        if (entry := event.log_entry()) is None:
            self._tell_subscribers(event)
            return
        with self._database.transaction():
            self._database.execute(
                "INSERT INTO events (time, type, task, subject, data) VALUES (?, ?, ?, ?, ?)",
                *(now(), entry.type, entry.task, entry.subject, encode(entry.data)),
            )
            self._database.after_commit(partial(self._wake, entry.subject, event))
            self._tell_subscribers(event)

    def nudge(self, subject: str) -> None:
        """Make those who watch `subject` look again, after this transaction if there is one."""
        self._database.after_commit(partial(self._wake, subject, Event()))

    def listen(self, topic: type[E] | Topic[E], listener: Callable[[E], object]) -> None:
        """The listener runs after the commit, and can't write."""
        self.intercept(topic, lambda event: self._database.after_commit(partial(listener, event)))

    def intercept(self, topic: type[E] | Topic[E], subscriber: Callable[[E], None]) -> None:
        """The subscriber runs inside the event's transaction. This is how a follow-up gets written."""
        self._subscribers[topic].append(subscriber)

    @contextmanager
    def watch(self, *subjects: str) -> Iterator[asyncio.Queue[Event]]:
        """A queue of every later event about these subjects, so that none falls between two looks."""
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
            self.publish(News(code, text, now()))

    def news(self) -> list[News]:
        return self.standing_news() + self._recent_news()

    def _recent_news(self) -> list[News]:
        """The latest news of the past day, oldest first."""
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
        """Delete some old entries, and those that a wrong clock dated ahead. True if there may be more."""
        oldest = "SELECT number, time FROM events ORDER BY number LIMIT ?"
        old = f"SELECT number FROM ({oldest}) WHERE time NOT BETWEEN ? AND ?"
        with self._database.transaction():
            return bool(
                self._database.execute(
                    f"DELETE FROM events WHERE number IN ({old})", _PAGE, before, now() + limits.DAY
                ).rowcount
            )

    def _tell_subscribers(self, event: Event) -> None:
        for topic in event.topics():
            for subscriber in self._subscribers.get(topic, ()):
                subscriber(event)

    def _wake(self, subject: str, event: Event) -> None:
        for queue in self._watchers.get(subject, ()):
            if queue.full():
                queue.get_nowait()
            queue.put_nowait(event)
