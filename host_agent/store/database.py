"""The host's SQLite file: transactions, and a few single values."""

import logging
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, TypeVar

from host_agent.store import schema
from host_agent.store.damage import Damaged, is_damage
from shared.codec import Malformed, decode, encode
from shared.errors import LongwireError, ReportedError

log = logging.getLogger(__name__)
T = TypeVar("T")

_SHRINK_STEP = 1000  # pages
_MOST_STEPS = 100_000  # before one commit; only follow-ups that cause each other without end get so far


class StorageFailed(ReportedError):
    """The disk is full or the file is locked, so a transaction was undone.

    It is no `LongwireError`, so that code which shrugs off a refusal can't shrug off a lost write.
    """

    def __init__(self, error: sqlite3.Error) -> None:
        super().__init__("storage_failed", f"This host can't write its database: {error}. {_remedy(error)}")


class _Cursor(sqlite3.Cursor):
    """A cursor that notices damage at any row, since SQLite reads pages only as it needs them."""

    notice: Callable[[sqlite3.Error], None]

    def __next__(self) -> Any:
        return self._read(super().__next__)

    def fetchone(self) -> Any:
        return self._read(super().fetchone)

    def fetchall(self) -> list[Any]:
        return self._read(super().fetchall)

    def _read(self, read: Callable[[], T]) -> T:
        try:
            return read()
        except sqlite3.Error as error:
            self.notice(error)
            raise


class Database:
    """A database that has met damage refuses everything, so that nothing acts on what a bad file says."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._damage_listeners: list[Callable[[Damaged], None]] = []
        self._damage: Damaged | None = None
        self._before_commit: list[Callable[[], None]] = []
        self._after_commit: list[Callable[[], object]] = []
        self._on_rollback: list[Callable[[], None]] = []
        self.in_transaction = False
        self.is_read_only = False  # while listeners run
        if os.path.exists(path) and not os.path.getsize(path):
            raise Damaged(path, "the file is empty")  # SQLite would take it for a new one
        os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
        self._inode = os.stat(path).st_ino
        self._connection = sqlite3.connect(path, isolation_level=None)
        try:
            schema.refuse_newer(self._connection, path)
            if not os.path.getsize(path):
                self._connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
            self._connection.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;"
                "PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = 33554432;"
            )
            schema.migrate(self._connection)
        except LongwireError:
            self.close()
            raise
        except sqlite3.Error as error:
            self.close()
            if is_damage(error):
                raise Damaged(path, str(error)) from None
            raise LongwireError("storage_failed", f"Can't open {path}: {error}. {_remedy(error)}") from None

    def close(self) -> None:
        self._connection.close()

    def execute(self, sql: str, *values: object) -> sqlite3.Cursor:
        if self._damage:
            raise self._damage.with_traceback(None)
        if self.is_read_only and not sql.startswith("SELECT"):
            raise RuntimeError("A listener may not write, since nothing would try again. Use a follow-up.")
        cursor = self._connection.cursor(_Cursor)
        cursor.notice = self._notice_damage
        try:
            return cursor.execute(sql, values)
        except sqlite3.Error as error:
            self._notice_damage(error)
            raise

    def decode(self, record: bytes, shape: type[T]) -> T:
        """Decode a value from this database. One that doesn't decode counts as damage."""
        try:
            return decode(record, shape)
        except (Malformed, TypeError) as error:
            culprit = record if isinstance(record, bytes) else b""
            raise self.condemn(Damaged(self.path, f"a row can't be read: {error}", culprit)) from None

    def on_damage(self, listener: Callable[[Damaged], None]) -> None:
        self._damage_listeners.append(listener)

    def condemn(self, damage: Damaged) -> Damaged:
        if self._damage is None:
            self._damage = damage
            for listener in self._damage_listeners:
                listener(damage)
        return damage

    def check_file(self) -> None:
        """Notice a file that was deleted or replaced, since SQLite would go on writing to it."""
        try:
            found = os.stat(self.path)
        except FileNotFoundError:
            raise self.condemn(Damaged(self.path, "the file is missing")) from None
        if found.st_ino != self._inode or not found.st_size:
            raise self.condemn(Damaged(self.path, "the file was replaced or emptied while in use"))

    def tables(self) -> list[str]:
        """The tables' names, in the order in which they were made."""
        query = (
            "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY rowid"
        )
        return [name for (name,) in self.execute(query)]

    def bytes_used(self) -> int:
        pages = self.value("PRAGMA page_count") - self.value("PRAGMA freelist_count")
        return int(pages * self.value("PRAGMA page_size"))

    def shrink(self) -> bool:
        """Give some free pages back to the file system, and return whether there may be more."""
        free = self.value("PRAGMA freelist_count")
        if free:
            with self.transaction():
                for _ in range(min(free, _SHRINK_STEP)):
                    self.execute("PRAGMA incremental_vacuum(1)").fetchall()
            if 0 < self.value("PRAGMA freelist_count") < free:
                return True
            try:
                self.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()  # the file is cut only then
            except sqlite3.OperationalError as error:
                raise StorageFailed(error) from error
        return False

    def value(self, sql: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        row = self.execute(sql, *values).fetchone()
        return row[0] if row else None

    def transaction(self) -> AbstractContextManager[None]:
        """All its writes happen, or none. Inside another, it commits with that. Nothing in it may await."""
        return self._savepoint() if self.in_transaction else self._outermost()

    @property
    def was_aborted(self) -> bool:
        """Whether SQLite has given up the whole transaction by itself, as it may on a full disk."""
        return self.in_transaction and not self._connection.in_transaction

    def before_commit(self, step: Callable[[], None]) -> None:
        """Make `step` the last part of this transaction."""
        self._before_commit.append(step)

    def after_commit(self, action: Callable[[], object]) -> None:
        """Outside a transaction, `action` runs at once. It can't write, since nothing would try it again."""
        self._after_commit.append(action)
        if not self.in_transaction:
            self._announce()

    def on_rollback(self, undo: Callable[[], None]) -> None:
        """`undo` puts memory back if this transaction fails. Outside one, there is nothing to undo."""
        if self.in_transaction:
            self._on_rollback.append(undo)

    def get(self, key: str, shape: type[T]) -> T | None:
        value = self.value("SELECT value FROM meta WHERE key = ?", key)
        return None if value is None else self.decode(value, shape)

    def put(self, key: str, value: object) -> None:
        with self.transaction():
            self.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", key, encode(value))

    def forget(self, key: str) -> None:
        with self.transaction():
            self.execute("DELETE FROM meta WHERE key = ?", key)

    def _notice_damage(self, error: sqlite3.Error) -> None:
        if is_damage(error):
            raise self.condemn(Damaged(self.path, str(error)[:200])) from None

    @contextmanager
    def _outermost(self) -> Iterator[None]:
        self.in_transaction = True
        try:
            self.check_file()
            self.execute("BEGIN IMMEDIATE")
            yield
            for count, step in enumerate(self._before_commit):  # a step may add more
                if count > _MOST_STEPS:
                    raise RuntimeError("Follow-ups cause each other without end.")
                step()
            self.execute("COMMIT")
        except BaseException as error:
            self._roll_back("ROLLBACK")
            if isinstance(error, sqlite3.OperationalError):
                raise StorageFailed(error) from error
            raise
        finally:
            self.in_transaction = False
        self._before_commit.clear()
        self._on_rollback.clear()
        self._announce()

    @contextmanager
    def _savepoint(self) -> Iterator[None]:
        kept = len(self._before_commit), len(self._after_commit), len(self._on_rollback)
        self.execute("SAVEPOINT inner")
        try:
            yield
        except BaseException:
            self._roll_back("ROLLBACK TO inner", *kept)
            raise
        finally:
            if self._connection.in_transaction:
                self._connection.execute("RELEASE inner")

    def _roll_back(self, sql: str, steps: int = 0, actions: int = 0, undos: int = 0) -> None:
        """The numbers say how many of each were registered before the part that is undone."""
        del self._before_commit[steps:], self._after_commit[actions:]
        while len(self._on_rollback) > undos:
            self._on_rollback.pop()()
        if self._connection.in_transaction:
            self._connection.execute(sql)

    def _announce(self) -> None:
        actions, self._after_commit = self._after_commit, []
        was_read_only, self.is_read_only = self.is_read_only, True
        try:
            for action in actions:
                try:
                    action()
                except Exception:
                    # The change is committed, so its author must not be told that it failed.
                    log.exception("a listener failed")
        finally:
            self.is_read_only = was_read_only


def _remedy(error: sqlite3.Error) -> str:
    if getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY:
        return "Close the other program that has it open."
    return "Free some disk space."
