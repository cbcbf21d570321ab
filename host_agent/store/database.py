"""The host's SQLite file: migrations, transactions, and a few single values."""

import logging
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.resources import files
from typing import Any, TypeVar

from shared.codec import decode, encode
from shared.errors import LongwireError

log = logging.getLogger(__name__)
T = TypeVar("T")


class Database:
    def __init__(self, path: str) -> None:
        self._after_commit: list[Callable[[], None]] = []
        self._on_rollback: list[Callable[[], None]] = []
        self._depth = 0
        os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
        try:
            self._connection = sqlite3.connect(path, isolation_level=None)
            self._connection.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;"
                "PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = 33554432;"
            )
            self._migrate(path)
        except sqlite3.Error as error:
            raise LongwireError(
                "storage_failed",
                f"Can't open {path}: {error}. Free some space if the disk is full. If the file is damaged, "
                "restore it from a backup, or move it aside to start empty.",
            ) from None

    def close(self) -> None:
        self._connection.close()

    def execute(self, sql: str, *values: object) -> sqlite3.Cursor:
        return self._connection.execute(sql, values)

    def value(self, sql: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        row = self.execute(sql, *values).fetchone()
        return row[0] if row else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Joins the transaction around it, if any. Nothing inside may await."""
        if self._depth:
            yield
            return
        self._depth = 1
        try:
            self.execute("BEGIN IMMEDIATE")
            yield
            self.execute("COMMIT")
        except BaseException as error:
            self._roll_back()
            if isinstance(error, sqlite3.OperationalError):
                raise LongwireError(
                    "storage_failed", f"This host can't write its database: {error}. Free some disk space."
                ) from error
            raise
        finally:
            self._depth = 0
        self._on_rollback.clear()
        self._announce()

    def after_commit(self, action: Callable[[], None]) -> None:
        self._after_commit.append(action)

    def on_rollback(self, undo: Callable[[], None]) -> None:
        """For a copy in memory of what the transaction wrote."""
        self._on_rollback.append(undo)

    def get(self, key: str, shape: type[T]) -> T | None:
        value = self.value("SELECT value FROM meta WHERE key = ?", key)
        return None if value is None else decode(value, shape)

    def put(self, key: str, value: object) -> None:
        with self.transaction():
            self.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", key, encode(value))

    def forget(self, key: str) -> None:
        with self.transaction():
            self.execute("DELETE FROM meta WHERE key = ?", key)

    def _roll_back(self) -> None:
        self._after_commit.clear()
        while self._on_rollback:
            self._on_rollback.pop()()
        if self._connection.in_transaction:
            self.execute("ROLLBACK")

    def _announce(self) -> None:
        actions, self._after_commit = self._after_commit, []
        for action in actions:
            try:
                action()
            except Exception:
                # The change is committed, so its author must not be told that it failed.
                log.exception("a listener failed")

    def _migrate(self, path: str) -> None:
        steps = sorted(files("host_agent.store").joinpath("migrations").iterdir(), key=lambda step: step.name)
        version = self.value("PRAGMA user_version")
        if version > len(steps):
            raise LongwireError("storage_failed", f"A newer Longwire wrote {path}. Upgrade this one.")
        for number, step in enumerate(steps[version:], version + 1):
            self._connection.executescript(
                f"BEGIN; {step.read_text()} PRAGMA user_version = {number}; COMMIT;"
            )
