"""Telling a damaged database from one that is merely locked, or on a full disk."""

import os
import sqlite3
import threading
from contextlib import closing
from urllib.parse import quote

from shared.errors import LongwireError

_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class Damaged(LongwireError):
    """The database can't be trusted. `record` is the stored value that didn't decode, if one showed it."""

    def __init__(self, path: str, why: str, record: bytes = b"") -> None:
        super().__init__(
            "storage_damaged",
            f"{path} is damaged: {why}. Run `longwire up`, which sets it aside and saves what it can; "
            "`longwire status` then says what was lost.",
        )
        self.why = why
        self.record = record


def is_damage(error: sqlite3.Error) -> bool:
    """The low byte of an extended code is its family. Python's error for bad text has no code."""
    code = getattr(error, "sqlite_errorcode", None)
    return "decode to UTF-8" in str(error) if code is None else code & 0xFF in _DAMAGE


def open_to_read(path: str) -> sqlite3.Connection:
    """A connection that never creates or changes the file."""
    return sqlite3.connect(f"file:{quote(os.fsencode(path))}?mode=ro", uri=True, isolation_level=None)


def inspect(path: str, patience: float) -> None:
    """Read every page and index, or as many as `patience` seconds allow. Raises `Damaged`."""
    try:
        with closing(open_to_read(path)) as connection:
            # Before SQLite 3.41, a progress handler isn't called until every page has been read.
            (give_up := threading.Timer(patience, connection.interrupt)).start()
            try:
                verdict = connection.execute("PRAGMA integrity_check(1)").fetchone()[0]
            finally:
                give_up.cancel()
                give_up.join()
    except UnicodeDecodeError:
        verdict = "its schema is not text"
    except sqlite3.Error as error:
        verdict = str(error) if is_damage(error) or "unsupported file format" in str(error) else "ok"
    if verdict != "ok":
        raise Damaged(path, verdict.rpartition("***\n")[2].splitlines()[0])
