"""The durable queue of follow-ups: the one way to say "after X, do Y" so that Y can't be lost.

A follow-up is stored in the transaction of its cause, and stays until its handler has succeeded, across
failures and restarts. Its payload should name what to look at, and its handler should read the present state.

    ADOPT_NOTES = FollowUp("adopt_notes", str, "take over a revoked host's notes")

    follow_ups.handle(ADOPT_NOTES, notes.adopt)
    follow_ups.after(HostWasRevoked, ADOPT_NOTES, lambda event: event.host)
"""

import inspect
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar, TypeVarTuple

from host_agent.base.clock import now
from host_agent.store.database import Database, StorageFailed
from host_agent.store.events import E, EventLog, Topic
from host_agent.store.retries import RetryWorker
from shared.codec import decode, encode
from shared.errors import ReportedError

log = logging.getLogger(__name__)
P = TypeVar("P")
Args = TypeVarTuple("Args")


@dataclass(frozen=True)
class FollowUp(Generic[P]):
    """One sort of follow-up. Its name and its payload's JSON are stored, so later releases read both."""

    name: str
    payload: type[P]
    purpose: str  # for the person; it completes "This host keeps failing to ..."


class _Row(NamedTuple):
    name: str
    payload: str


class _Handler(NamedTuple):
    follow_up: FollowUp[Any]
    run: Callable[[Any], Any]
    is_async: bool
    delay: float

    def call(self, row: _Row) -> Any:
        return self.run(decode(row.payload.encode(), self.follow_up.payload))


class FollowUps:
    def __init__(self, database: Database, events: EventLog) -> None:
        self._database = database
        self._events = events
        self._handlers: dict[str, _Handler] = {}
        self._worker = RetryWorker(events)
        self._finished: set[_Row] = set()  # asynchronous ones whose rows have yet to be deleted

    # For the wiring

    def handle(self, follow_up: FollowUp[P], handler: Callable[[P], None], *, delay: float = 0) -> None:
        """The handler's writes commit together with the follow-up's removal, so they happen exactly once.

        It first runs at the end of its cause's transaction, which costs no further commit. If it raises, its
        writes are undone, the cause commits, and the worker tries again. With a `delay`, it first runs that
        many seconds after the commit, or after the daemon's start.
        """
        self._register(_Handler(follow_up, handler, False, delay))

    def handle_async(
        self, follow_up: FollowUp[P], handler: Callable[[P], Awaitable[object]], *, delay: float = 0
    ) -> None:
        """For work outside the database. It runs after the commit, and may run again after a restart."""
        self._register(_Handler(follow_up, handler, True, delay))

    def after(
        self,
        cause: type[E] | Topic[E],
        follow_up: FollowUp[P],
        payload: Callable[[E], P],
        *,
        when: Callable[[E], object] = lambda _: True,
    ) -> None:
        """Add the follow-up in the transaction of each such event, whose producer need not know of it."""
        self._events.intercept(
            cause, lambda event: self.add(follow_up, payload(event)) if when(event) else None
        )

    def start(self) -> None:
        """Take up what an earlier daemon left. The synchronous ones have had a try when this returns."""
        stored = self._database.execute("SELECT name, payload FROM follow_ups ORDER BY added_at").fetchall()
        for name in {name for name, _ in stored} - self._handlers.keys():
            log.warning("the follow-up %s has no handler, and stays in the queue", name)
        if rows := [_Row(name, payload) for name, payload in stored if name in self._handlers]:
            self._take_up(rows)
        self._worker.start()

    async def close(self) -> None:
        await self._worker.close()

    # For the parts

    def add(self, follow_up: FollowUp[P], payload: P) -> None:
        """Inside the transaction of its cause. An equal one that is waiting is not added twice."""
        if not self._database.in_transaction:
            raise RuntimeError(f"The follow-up {follow_up.name} must be added in its cause's transaction.")
        if follow_up.name not in self._handlers:
            raise LookupError(f"The follow-up {follow_up.name} has no handler.")
        row = _row(follow_up, payload)
        _insert(self._database, row)
        if self._is_immediate(row):
            self._database.before_commit(partial(self._run_or_submit, row))
        else:
            self._database.after_commit(partial(self._submit, row))

    def add_from_memory(self, follow_up: FollowUp[P], payload: P) -> None:
        """Add one whose cause is not in the database, such as a new connection to the relay."""
        self.write_from_memory(f"that it must {follow_up.purpose}", self._add_alone, follow_up, payload)

    def write_from_memory(self, what: str, write: Callable[[*Args], object], *args: *Args) -> None:
        """Record something whose cause is not in the database, such as what a driver saw.

        If the disk refuses, the worker calls `write` again until there is room, so it should read the present
        state. A restart forgets it, along with its cause.
        """

        async def try_again() -> None:
            try:
                write(*args)
            except StorageFailed:
                raise
            except Exception:
                log.exception("can't record %s", what)

        submit = partial(self._worker.submit, (write, args), f"record {what}", try_again)
        if self._database.is_read_only:
            return submit()
        self._database.on_rollback(submit)
        try:
            write(*args)
        except StorageFailed:
            submit()

    async def until_tried(self, follow_up: FollowUp[P], payload: P) -> None:
        """Wait until it is done or has failed once. If it is not waiting, this returns at once."""
        await self._worker.until_tried(_row(follow_up, payload))

    def count(self, follow_up: FollowUp[P]) -> int:
        """How many of this sort are waiting or running."""
        return int(self._database.value("SELECT count(*) FROM follow_ups WHERE name = ?", follow_up.name))

    def complaints(self) -> list[str]:
        """A sentence for each sort of work that keeps failing."""
        return self._worker.complaints()

    # Running them

    def _add_alone(self, follow_up: FollowUp[P], payload: P) -> None:
        with self._database.transaction():
            self.add(follow_up, payload)

    def _register(self, handler: _Handler) -> None:
        if self._handlers.setdefault(handler.follow_up.name, handler) is not handler:
            raise LookupError(f"The follow-up {handler.follow_up.name} has two handlers.")

    def _is_immediate(self, row: _Row) -> bool:
        handler = self._handlers[row.name]
        return not (handler.is_async or handler.delay)

    def _take_up(self, rows: list[_Row]) -> None:
        """One commit serves them all, since an upgrade may leave thousands."""
        try:
            with self._database.transaction():
                for row in filter(self._is_immediate, rows):
                    self._run_or_submit(row)
            rows = [row for row in rows if not self._is_immediate(row)]
        except Exception as error:
            log.warning("the stored follow-ups must wait: %s", error)
        for row in rows:
            self._submit(row)

    def _run_or_submit(self, row: _Row) -> None:
        try:
            self._run(row)
        except Exception as error:
            if self._database.was_aborted:
                raise
            log.warning(
                "the follow-up %s failed: %s", row.name, error, exc_info=not isinstance(error, ReportedError)
            )
            self._database.after_commit(partial(self._submit, row))

    def _submit(self, row: _Row) -> None:
        handler = self._handlers[row.name]
        self._finished.discard(row)
        self._worker.submit(row, handler.follow_up.purpose, partial(self._attempt, row), handler.delay)

    async def _attempt(self, row: _Row) -> None:
        handler = self._handlers[row.name]
        if not handler.is_async:
            self._run(row)
            return
        if row not in self._finished:
            await handler.call(row)
        if not self._worker.is_wanted_again(row):
            self._finished.add(row)  # or a full disk would have it run again every second
            with self._database.transaction():
                self._delete(row)
            self._finished.discard(row)

    def _run(self, row: _Row) -> None:
        with self._database.transaction():
            if self._delete(row) and inspect.isawaitable(self._handlers[row.name].call(row)):
                raise TypeError(f"The follow-up {row.name} needs `handle_async`.")

    def _delete(self, row: _Row) -> bool:
        query = "DELETE FROM follow_ups WHERE name = ? AND payload = ?"
        return bool(self._database.execute(query, *row).rowcount)


def add_for_next_start(database: Database, follow_up: FollowUp[P], payload: P) -> None:
    """For a database that no daemon is serving, such as one that is being restored."""
    _insert(database, _row(follow_up, payload))


def _insert(database: Database, row: _Row) -> None:
    database.execute("INSERT INTO follow_ups VALUES (?, ?, ?)", *row, now())


def _row(follow_up: FollowUp[P], payload: P) -> _Row:
    return _Row(follow_up.name, encode(payload).decode())
