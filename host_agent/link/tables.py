"""Small tables that span hosts. Each host writes its own rows, and has a copy of everyone else's.

They travel as one keyed feed, whose latest values the relay keeps. So a row reaches a host however long that
was away, and whether or not its author is online then.

The `hosts` setting is applied here, to every table: `_counts` for what comes in, and `_excerpt` for what goes
out. A new table gets the strictest treatment until its row's class says otherwise.
"""

import hmac
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from functools import partial
from typing import Any, ClassVar, Generic, TypeVar

from msgspec import Raw, Struct
from msgspec.structs import replace

from host_agent.link.account import HERE
from host_agent.link.feed_copy import FeedCopy
from host_agent.link.feed_reader import FeedReader
from host_agent.link.feed_writer import FeedWriter
from host_agent.link.foreign import user_of
from host_agent.link.parts import LinkParts
from host_agent.link.terms import Terms
from host_agent.store.arrears import Arrears
from host_agent.store.events import Event, LogEntry, Topic
from shared.codec import decode, encode
from shared.keys import new_seed

_FEED = "tables"
_UNCONFIRMED = (
    "The relay doesn't have this host's latest changes to the board, artifacts, review notes, Tasks or "
    "roles. Other hosts go by the earlier state until this one reaches it."
)
_PATIENCE = 3.0
_NO_ROW = b"null"


class Row(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """In every field whose name ends in `host`, HERE means the reader's host, wherever it was written."""

    id: str
    host: str = HERE  # its author

    # A report only tells of its author's own affairs, so it is heard even from a limited host.
    is_a_report: ClassVar[bool] = False
    # Hosts merge or copy each other's, so each keeps to the others' `hosts` settings as well as to its own.
    is_passed_on: ClassVar[bool] = True

    def told_to(self, outsider: str) -> "Row | None":
        """What a host that may read nothing here gets of it."""
        return None

    def hosts(self) -> dict[str, str]:
        """By field."""
        return {name: getattr(self, name) for name in self.__struct_fields__ if name.endswith("host")}


class Report(Row, frozen=True, kw_only=True):
    is_a_report: ClassVar[bool] = True
    is_passed_on: ClassVar[bool] = False


R = TypeVar("R", bound=Row)


class RowChanged(Event, Generic[R], frozen=True):
    """One host's row has changed. `before` is None if it is new, and `row` if it was removed."""

    table: str
    id: str
    host: str
    before: R | None
    row: R | None

    def topics(self) -> tuple[Hashable, ...]:
        return changes_of(self.table), *super().topics()

    def log_entry(self) -> LogEntry | None:
        if user_of(self.host):
            return None  # another account could fill the log
        task = getattr(self.row or self.before, "task", None)
        return LogEntry(self.table, self.id, self.row or {"host": self.host, "gone": True}, task)


def changes_of(table: str) -> Topic[RowChanged[Any]]:
    """For code that doesn't hold the table. Code that does uses `Table.changes`, which is typed."""
    return Topic(table)


class _Published(Struct, array_like=True):
    """The relay sees a record's key, so that is a keyed hash, and the row's real key is sealed with it."""

    key: str
    row: Raw


class Tables:
    def __init__(self, terms: Terms, network: LinkParts) -> None:
        self._terms = terms
        self._network = network
        self._salt = network.database.get("table_salt", bytes) or new_seed()
        network.database.put("table_salt", self._salt)
        rows = network.database.execute("SELECT key, value FROM shared_rows")
        self._own = {self._alias(key): _Published(key, Raw(value)) for key, value in rows}
        self.sync = network.link.sync
        self.revisions: Counter[str] = Counter()  # by table, since the daemon started
        self.on_change: Callable[[], None] = lambda: None
        self._tables: dict[str, Table[Any]] = {}
        self._writer = FeedWriter(
            _FEED,
            self._own.keys,
            self._own.get,
            terms,
            network,
            excerpt=self._excerpt,
            has_objectors=lambda reader: terms.objectors(reader, "read"),
        )
        self._writer.on_published = partial(
            Arrears("what the relay has").write, network.pending.settle, _FEED
        )
        self._reader = FeedReader(_FEED, self._hear, network)
        self._theirs = {
            (host, alias): decode(value, _Published) for host, alias, value in self._reader.stored()
        }
        # By host and key: what stands here in place of a row that a limited host has changed since.
        self._kept = FeedCopy(network.database, f"{_FEED}:kept")
        self._standing = {(host, key): value for host, key, value in self._kept.records()}
        arrears = Arrears("what a host changed while it was limited")
        terms.listen(lambda: arrears.write(self._catch_up))

    def table(self, name: str, shape: type[R]) -> "Table[R]":
        table = self._tables[name] = Table(name, shape, self._network, self._write)
        own = {(HERE, alias): published for alias, published in self._own.items()}
        for (host, key), value in (_by_key(own | self._theirs) | self._standing).items():
            if key.startswith(f"{name}:") and value != _NO_ROW:
                id = key.partition(":")[2]
                table.hold(host, id, table.read(host, id, value))
        return table

    def __getitem__(self, name: str) -> "Table[Any]":
        return self._tables[name]

    def unheeded(self, name: str, id: str) -> list[Any]:
        """The rows of that id that don't count here, since their hosts are limited."""
        key, is_revoked = f"{name}:{id}", self._network.account.is_revoked
        hosts = [host for host, held in self._standing if held == key and not is_revoked(host)]
        latest = _by_key(self._theirs) if hosts else {}
        return [self[name].read(host, id, latest[host, key]) for host in hosts if (host, key) in latest]

    def hear_foreign(self, name: str, host: str, id: str, row: Row | None, *, is_news: bool) -> None:
        """Another account's row, which the caller has checked. It is neither stored nor passed on here."""
        table = self._tables[name]
        if is_news:
            table.change(host, id, row)
            self.foreign_changed(name)
        else:
            table.hold(host, id, row)

    def foreign_changed(self, *names: str) -> None:
        self.revisions.update(names)
        self.on_change()

    async def caught_up(self) -> None:
        """Until this connection has brought all that the other hosts had published."""
        await self._reader.caught_up.wait()

    async def flush(self) -> None:
        await self._writer.flush()

    async def confirm(self) -> bool:
        """Whether the relay has all of this host's changes. If not, they show as pending until it has."""
        account = self._network.account
        if account.is_revoked(HERE) or not (account.peers() or account.foreign):
            return True
        await self._network.link.first_try(_PATIENCE)
        if not (is_confirmed := await self._writer.flush(_PATIENCE)):
            self._network.pending.add(_FEED, _UNCONFIRMED)
        return is_confirmed

    def _alias(self, key: str) -> str:
        return hmac.digest(self._salt, key.encode(), "sha256")[:16].hex()

    def _write(self, key: str, value: bytes) -> None:
        database = self._network.database
        with database.transaction():
            if value:
                database.execute("INSERT OR REPLACE INTO shared_rows VALUES (?, ?)", key, value)
            else:
                database.execute("DELETE FROM shared_rows WHERE key = ?", key)
            database.after_commit(partial(self._publish, key, value))
            self._change(HERE, key, value)

    def _publish(self, key: str, value: bytes) -> None:
        alias = self._alias(key)
        if value:
            self._own[alias] = _Published(key, Raw(value))
        else:
            self._own.pop(alias, None)
        self._writer.touch(alias)

    def _hear(self, host: str, alias: str, value: bytes) -> None:
        before = self._theirs.get((host, alias))
        published = decode(value, _Published) if value else None
        if not (either := published or before):
            return
        key, row = either.key, bytes(published.row) if published else b""
        if self._counts(host, key, row):
            self._accept(host, key, row)
        else:
            self._hold_back(host, key, bytes(before.row) if before else _NO_ROW, row)
        if published:
            self._theirs[host, alias] = published
        else:
            del self._theirs[host, alias]
        if before:
            self._network.database.on_rollback(partial(self._theirs.__setitem__, (host, alias), before))
        else:
            self._network.database.on_rollback(partial(self._theirs.__delitem__, (host, alias)))

    def _counts(self, host: str, key: str, row: bytes) -> bool:
        """Whether that host's change is taken. A limited one may take back what nobody has built on."""
        table = self._tables.get(key.partition(":")[0])
        shape = table.shape if table else Row
        may_control = self._terms.lets(host, "control")
        if shape.is_passed_on:
            return may_control and not self._terms.objectors(host, "control")
        return may_control or shape.is_a_report or not row

    def _excerpt(self, reader: str, alias: str) -> _Published | None:
        """For a host that this one doesn't let read, or that another one doesn't."""
        if (published := self._own.get(alias)) is None:
            return None
        name, _, id = published.key.partition(":")
        if name not in self._tables or (row := self[name].get(id)) is None:
            return None
        is_ours_alone = not row.is_passed_on and self._terms.objectors(reader, "read").isdisjoint(
            row.hosts().values()
        )
        if is_ours_alone and self._terms.lets(reader, "read"):
            return published
        told = row.told_to(reader)
        return _Published(published.key, Raw(encode(told))) if told else None

    def _accept(self, host: str, key: str, row: bytes) -> None:
        self._change(host, key, row)
        if (host, key) in self._standing:
            self._let_stand(host, key, None)

    def _hold_back(self, host: str, key: str, before: bytes, row: bytes) -> None:
        """What it wrote before it was limited stays as it was then."""
        name, _, id = key.partition(":")
        if row and name in self._tables:
            self[name].read(host, id, row)  # one that is malformed must not be stored for later
        standing = self._standing.get((host, key), before)
        self._let_stand(host, key, None if standing == (row or _NO_ROW) else standing)
        self._network.events.nudge(id)

    def _let_stand(self, host: str, key: str, value: bytes | None) -> None:
        def remember(value: bytes | None) -> None:
            if value:
                self._standing[host, key] = value
            else:
                self._standing.pop((host, key), None)

        if value == (before := self._standing.get((host, key))):
            return
        if value:
            self._kept.put(host, key, (0, 0), value)
        else:
            self._kept.drop(host, key)
        remember(value)
        self._network.database.on_rollback(partial(remember, before))

    def _catch_up(self) -> None:
        """A host whose limit is lifted is like one that has been away. A revoked one's never is."""
        latest = _by_key(self._theirs) if self._standing else {}
        with self._network.database.transaction():
            for host, key in list(self._standing):
                row = latest.get((host, key), b"")
                if not self._network.account.is_revoked(host) and self._counts(host, key, row):
                    self._accept(host, key, row)

    def _change(self, host: str, key: str, value: bytes) -> None:
        name, _, id = key.partition(":")
        if (table := self._tables.get(name)) is not None:  # a newer host may have more
            table.change(host, id, table.read(host, id, value) if value else None)
            self.revisions[name] += 1
            self._network.database.after_commit(self.on_change)


def _by_key(rows: dict[tuple[str, str], _Published]) -> dict[tuple[str, str], bytes]:
    return {(host, published.key): bytes(published.row) for (host, _), published in rows.items()}


class Table(Generic[R]):
    """Every host's rows of one sort. Each change, from here or from a feed, is an event of `changes`."""

    def __init__(
        self, name: str, shape: type[R], network: LinkParts, write: Callable[[str, bytes], None]
    ) -> None:
        self._name = name
        self.shape = shape
        self.changes: Topic[RowChanged[R]] = changes_of(name)
        self._network = network
        self._write = write
        self._rows: dict[tuple[str, str], R] = {}
        self._foreign: dict[tuple[str, str], R] = {}

    def __iter__(self) -> Iterator[R]:
        """The rows of every host that this one trusts, and other accounts' in shared Tasks."""
        is_revoked = self._network.account.is_revoked
        ours = [row for row in self._rows.values() if row.host == HERE or not is_revoked(row.host)]
        return iter(ours + self._let_in())

    def own(self) -> list[R]:
        return self.of_host(HERE)

    def of_host(self, host: str) -> list[R]:
        """As last heard, even if it has been revoked since."""
        return [row for row in (self._let_in() if user_of(host) else self._rows.values()) if row.host == host]

    def get(self, id: str, host: str = HERE) -> R | None:
        return (self._foreign if user_of(host) else self._rows).get((host, id))

    def put(self, row: R) -> R:
        if row != self.get(row.id):
            self._write(f"{self._name}:{row.id}", encode(row))
        return row

    def update(self, id: str, **changes: Any) -> R:
        return self.put(replace(self._rows[HERE, id], **changes))

    def remove(self, id: str) -> None:
        if self.get(id):
            self._write(f"{self._name}:{id}", b"")

    def listen(self, listener: Callable[[str], None]) -> None:
        """It gets a row's id, and gets it again if the disk was too full for what it wrote."""
        arrears = Arrears(f"what follows from a change of {self._name}")
        self._network.events.listen_and_write(self.changes, lambda event: arrears.write(listener, event.id))

    def change(self, host: str, id: str, row: R | None) -> None:
        before = self.get(id, host)
        self.hold(host, id, row)
        self._network.database.on_rollback(partial(self.hold, host, id, before))
        if row != before:
            self._network.events.publish(RowChanged(self._name, id, host, before, row))
            if user_of(host):
                self._network.events.nudge(id)

    def read(self, author: str, id: str, value: bytes) -> R:
        row, meaning = decode(value, self.shape), {HERE: author, self._network.account.keys.host_id: HERE}
        hosts = {name: meaning.get(host, host) for name, host in row.hosts().items()}
        return replace(row, **hosts | {"id": id, "host": author})

    def hold(self, host: str, id: str, row: R | None) -> None:
        rows = self._foreign if user_of(host) else self._rows
        if row:
            rows[host, id] = row
        else:
            rows.pop((host, id), None)

    def _let_in(self) -> list[R]:
        """In whatever order rows have come, another account's can't stand in for one of another Task."""
        if not self._foreign:
            return []
        rows = (*reversed(self._foreign.values()), *self._rows.values())
        tasks = {row.id: getattr(row, "task", None) for row in rows}
        return [row for row in self._foreign.values() if getattr(row, "task", None) == tasks[row.id]]
