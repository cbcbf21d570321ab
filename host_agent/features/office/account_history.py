"""Every host's moments: this one's are published through the relay, and the others' are kept here."""

from collections.abc import Callable, Iterator
from contextlib import closing, suppress

from msgspec import Raw, Struct

from host_agent.access.reach import Reach
from host_agent.base.clock import now
from host_agent.features.office.local_history import EVENTS, LocalHistory
from host_agent.features.office.moments import Moment
from host_agent.link.parts import LinkParts
from host_agent.link.permissions import AccessChanged
from shared import limits
from shared.codec import Malformed, decode, decode_any, encode
from shared.feed import MAX_VALUE, Version
from shared.names import Count, Millis

_FEED = "chronicle"
_PAGE = MAX_VALUE
_AT_ONCE = 128 * limits.KIB  # a few milliseconds, so that deliveries go on in between
_PRUNE_EVERY = limits.DAY
_PRUNE_AFTER = limits.CHRONICLE_BYTES // 16  # of new pages

MomentFilter = Callable[[Moment], Moment | None]  # what may pass between accounts of a moment


class _Page(Struct, frozen=True):
    place: Count  # in its host's event log, after the batch that it is part of
    time: Millis  # of the event at that place
    moments: list[Raw]


class AccountHistory:
    def __init__(
        self, local_history: LocalHistory, reach: Reach, network: LinkParts, on_page: Callable[[], None]
    ) -> None:
        self._local_history = local_history
        self._database = network.database
        self._on_page = on_page
        self._pruned_at = self._size_since = 0
        writer = network.feeds.log_writer(
            _FEED,
            self,
            lambda: [host for host in network.account.peers() if reach.lets(host, "read")],
        )
        for topic in (*EVENTS, AccessChanged):
            network.events.listen(topic, lambda _: writer.grew())
        self._reader = network.feeds.log_reader(_FEED, self._newest, self._keep)

    # This host's

    def recent_start(self) -> int:
        return self._local_history.start_of_last(limits.LOG_FEED_EVENTS, within=limits.LOG_FEED_AGE)

    def pages_after(self, place: int, sift: MomentFilter | None = None) -> tuple[list[bytes], int]:
        if (
            place > self._local_history.end
        ):  # a repair has lost the newest events, and their numbers come again
            place = self.recent_start()
        moments, end = self._local_history.after(place, for_others=True)
        if sift:
            moments = list(filter(None, map(sift, moments)))
        time = self._database.value("SELECT time FROM events WHERE number = ?", end)
        return [encode(_Page(end, time, some)) for some in _paginate(moments)], end

    # The others'

    def follow(self) -> None:
        self._reader.start()

    def start_of_last(self, size: int) -> int:
        """The place before the newest pages."""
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
                    with suppress(Malformed):  # a newer host may tell of more
                        heard.append((host, decode_any(bytes(raw), Moment)))
        return heard, place

    def keep_foreign(self, host: str, data: bytes, sift: MomentFilter) -> None:
        page, moments = decode(data, _Page), []
        for raw in page.moments:
            with suppress(Malformed):
                moments.append(sift(decode_any(bytes(raw), Moment)))
        if kept := [Raw(encode(moment)) for moment in moments if moment]:
            self._keep(host, (0, 0), encode(_Page(page.place, min(page.time, now()), kept)))

    def prune(self, before: int) -> None:
        """Seldom, since it reads every page."""
        if abs(now() - self._pruned_at) < _PRUNE_EVERY and self._size_since < _PRUNE_AFTER:
            return
        self._pruned_at, self._size_since = now(), 0
        with self._database.transaction():
            self._database.execute("DELETE FROM chronicle WHERE time < ?", before)
            surplus = self.start_of_last(limits.CHRONICLE_BYTES)
            self._database.execute("DELETE FROM chronicle WHERE number <= ?", surplus)

    def _newest(self, host: str) -> Version:
        query = "SELECT generation, revision FROM chronicle WHERE host = ? ORDER BY number DESC LIMIT 1"
        return self._database.execute(query, host).fetchone() or (0, 0)

    def _keep(self, host: str, version: Version, data: bytes) -> None:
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
        self._database.after_commit(self._on_page)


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
