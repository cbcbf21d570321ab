"""Small tables that span hosts. Each host writes its own rows, and has a copy of everyone else's.

They travel as one keyed feed, whose latest values the relay keeps. So a row reaches a host however long that
was away, and whether or not its author is online then.
"""

import hmac
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Generic, TypeVar

from msgspec import Raw, Struct
from msgspec.structs import replace

from host_agent.link.account import HERE
from host_agent.link.feed_reader import FeedReader
from host_agent.link.feed_writer import FeedWriter
from host_agent.link.foreign import user_of
from host_agent.link.network import Network
from host_agent.store.arrears import Arrears
from host_agent.store.events import Event
from shared.codec import decode, encode
from shared.keys import new_seed

_FEED = "tables"


class Row(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """In every field whose name ends in `host`, HERE means the reader's host, wherever it was written."""

    id: str
    host: str = HERE  # its author


R = TypeVar("R", bound=Row)


class _Published(Struct, array_like=True):
    """The relay sees a record's key, so that is a keyed hash, and the row's real key is sealed with it."""

    key: str
    row: Raw


class Tables:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._salt = network.database.get("table_salt", bytes) or new_seed()
        network.database.put("table_salt", self._salt)
        rows = network.database.execute("SELECT key, value FROM shared_rows")
        self._own = {self._alias(key): _Published(key, Raw(value)) for key, value in rows}
        self.sync = network.link.sync
        self.revisions: Counter[str] = Counter()  # by table, since the daemon started
        self.on_change: Callable[[], None] = lambda: None
        self._tables: dict[str, Table[Any]] = {}
        self._writer = FeedWriter(_FEED, self._own.keys, self._own.get, network)
        self._reader = FeedReader(_FEED, self._hear, network)
        self._theirs = {
            (host, alias): decode(value, _Published) for host, alias, value in self._reader.stored()
        }

    def table(self, name: str, shape: type[R]) -> "Table[R]":
        table = self._tables[name] = Table(name, shape, self._network, self._write)
        own = {(HERE, alias): published for alias, published in self._own.items()}
        for (host, _), published in (own | self._theirs).items():
            if published.key.startswith(f"{name}:"):
                id = published.key.partition(":")[2]
                table.hold(host, id, table.read(host, id, bytes(published.row)))
        return table

    def __getitem__(self, name: str) -> "Table[Any]":
        return self._tables[name]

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
        if value:
            published = decode(value, _Published)
            self._change(host, published.key, bytes(published.row))
            self._theirs[host, alias] = published
        elif deleted := self._theirs.pop((host, alias), None):
            self._change(host, deleted.key, b"")

    def _change(self, host: str, key: str, value: bytes) -> None:
        name, _, id = key.partition(":")
        if (table := self._tables.get(name)) is not None:  # a newer host may have more
            table.change(host, id, table.read(host, id, value) if value else None)
            self.revisions[name] += 1
            self._network.database.after_commit(self.on_change)


class Table(Generic[R]):
    """A change appends an event whose type is the table's name, and whose subject is the row's id."""

    def __init__(
        self, name: str, shape: type[R], network: Network, write: Callable[[str, bytes], None]
    ) -> None:
        self._name = name
        self._shape = shape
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
        self._network.events.listen(self._name, lambda event: arrears.write(listener, event.subject))

    def change(self, host: str, id: str, row: R | None) -> None:
        before = self.get(id, host)
        self.hold(host, id, row)
        self._network.database.on_rollback(partial(self.hold, host, id, before))
        if (after := self.get(id, host)) == before:
            return
        if user_of(host):  # another account could fill the log
            self._network.events.tell(Event(self._name, id, after))
        else:
            task = getattr(after or before, "task", None)
            self._network.events.append(self._name, id, after or {"host": host, "gone": True}, task)

    def read(self, author: str, id: str, value: bytes) -> R:
        row, meaning = decode(value, self._shape), {HERE: author, self._network.account.keys.host_id: HERE}
        hosts = {name: getattr(row, name) for name in row.__struct_fields__ if name.endswith("host")}
        return replace(
            row,
            **{name: meaning.get(host, host) for name, host in hosts.items()} | {"id": id, "host": author},
        )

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
