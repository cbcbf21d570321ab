"""The history of every host: this one's is published through the relay, and the others' is kept here."""

from collections.abc import Callable, Iterator
from contextlib import closing, suppress

from msgspec import Raw, Struct

from host_agent.base.clock import now
from host_agent.features.office.local_history import LocalHistory
from host_agent.features.office.moments import Moment
from host_agent.store.database import Database
from host_agent.store.events import Event, EventLog
from shared import limits
from shared.codec import Malformed, decode, decode_any, encode
from shared.feed import MAX_VALUE, Version
from shared.names import Count, Millis

FEED = "chronicle"
_PAGE = MAX_VALUE
_AT_ONCE = 128 * limits.KIB  # a few milliseconds, so that deliveries go on in between
_PRUNE_EVERY = limits.DAY
_PRUNE_AFTER = limits.CHRONICLE_BYTES // 16  # of new pages

MomentFilter = Callable[[Moment], Moment | None]  # gives as much of a moment as may pass between accounts


class HistoryWasHeard(Event, frozen=True):
    """A page of another host's history has been stored."""


class _Page(Struct, frozen=True):
    place: Count  # in its host's event log, after the batch that it is part of
    time: Millis  # of the event at that place
    moments: list[Raw]


class AccountHistory:
    def __init__(self, local_history: LocalHistory, database: Database, events: EventLog) -> None:
        self._local_history = local_history
        self._database = database
        self._events = events
        self._pruned_at = self._size_since = 0

    # Publishing this host's history

    def recent_start(self) -> int:
        return self._local_history.start_of_last(limits.LOG_FEED_EVENTS, within=limits.LOG_FEED_AGE)

    def pages_after(self, place: int, allowed_part: MomentFilter | None = None) -> tuple[list[bytes], int]:
        # After a repair has lost the newest events, their numbers are used again.
        if place > self._local_history.end:
            place = self.recent_start()
        moments, end = self._local_history.after(place, for_others=True)
        if allowed_part:
            moments = list(filter(None, map(allowed_part, moments)))
        time = self._database.value("SELECT time FROM events WHERE number = ?", end)
        return [encode(_Page(end, time, some)) for some in _paginate(moments)], end

    # Keeping the other hosts' history

    def start_of_last(self, size: int) -> int:
        """The place before the newest pages that fit in `size` bytes."""
        newest_first = self._database.execute(
            "SELECT number, length(page) FROM chronicle ORDER BY number DESC"
        )
        for number, length in newest_first:
            if (size := size - length) < 0:
                newest_first.close()
                return int(number)
        return 0

    def heard_after(self, place: int) -> tuple[list[tuple[str, Moment]], int]:
        """The next few moments with the host that told of each, and the place after them."""
        query = "SELECT number, host, page FROM chronicle WHERE number > ? ORDER BY number"
        heard, size = [], 0
        with closing(self._database.execute(query, place)) as rows:
            while size < _AT_ONCE and (row := rows.fetchone()):
                place, host, page = row
                size += len(page)
                for raw in decode(page, _Page).moments:
                    with suppress(Malformed):  # a newer host may have more sorts of moment
                        heard.append((host, decode_any(bytes(raw), Moment)))
        return heard, place

    def keep_foreign(self, host: str, data: bytes, allowed_part: MomentFilter) -> None:
        """Keep a page from another account's host."""
        page, moments = decode(data, _Page), []
        for raw in page.moments:
            with suppress(Malformed):
                moments.append(allowed_part(decode_any(bytes(raw), Moment)))
        if kept := [Raw(encode(moment)) for moment in moments if moment]:
            self.keep(host, (0, 0), encode(_Page(page.place, min(page.time, now()), kept)))

    def prune(self, before: int) -> None:
        """This reads every page, so it runs only once a day, or after much has been stored."""
        if abs(now() - self._pruned_at) < _PRUNE_EVERY and self._size_since < _PRUNE_AFTER:
            return
        self._pruned_at, self._size_since = now(), 0
        with self._database.transaction():
            self._database.execute("DELETE FROM chronicle WHERE time < ?", before)
            surplus = self.start_of_last(limits.CHRONICLE_BYTES)
            self._database.execute("DELETE FROM chronicle WHERE number <= ?", surplus)

    def newest_version(self, host: str) -> Version:
        query = "SELECT generation, revision FROM chronicle WHERE host = ? ORDER BY number DESC LIMIT 1"
        return self._database.execute(query, host).fetchone() or (0, 0)

    def keep(self, host: str, version: Version, data: bytes) -> None:
        page = decode(data, _Page)
        query = "SELECT place, time FROM chronicle WHERE host = ? ORDER BY number DESC LIMIT 1"
        place, time = self._database.execute(query, host).fetchone() or (0, 0)
        # A restored disk sets places back, and a clock sets times back. Only a repeat has both behind.
        if page.place < place and page.time <= time:
            return
        self._database.execute(
            "INSERT INTO chronicle (host, generation, revision, place, time, page) VALUES (?, ?, ?, ?, ?, ?)",
            *(host, *version, page.place, page.time, data),
        )
        self._size_since += len(data)
        self._events.publish(HistoryWasHeard())


def _paginate(moments: list[Moment]) -> Iterator[list[Raw]]:
    page: list[Raw] = []
    size = 0
    for encoded in map(encode, moments):
        if page and size + len(encoded) >= _PAGE:
            yield page
            page, size = [], 0
        if len(encoded) < _PAGE:
            page.append(Raw(encoded))
            size += len(encoded) + 1
    if page:
        yield page
