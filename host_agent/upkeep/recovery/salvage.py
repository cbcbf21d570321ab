"""Copying the rows that still make sense from a database that can't be trusted into a new one."""

import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from typing import Any

from msgspec import ValidationError, convert

from host_agent.agents.registry import Agent
from host_agent.mail.long_bodies import PIECE, WHOLE_LENGTH
from host_agent.mail.message import Message
from host_agent.store import schema
from host_agent.store.damage import Damaged, is_damage, open_to_read
from host_agent.store.database import Database
from host_agent.store.events import News
from shared.codec import Malformed, decode
from shared.names import Id

_Row = dict[str, Any]
RowShapes = Mapping[str, type]  # of the shared tables' rows, by table

_HEADER = 100  # bytes
_LOST = b"[longwire] This body was lost when the host's database was damaged."
_LACKS_A_PIECE = (
    f"length(body) = {PIECE} AND {WHOLE_LENGTH} !="
    " (SELECT json_extract(CAST(record AS TEXT), '$.size') FROM messages WHERE number = bodies.message)"
)
# These tables aren't copied: no delivery goes on after a gap, and the relay has the other hosts' feeds.
_LEFT_BEHIND = ("gate", "submissions", "lanes", "calls", "feed_records", "chronicle")


def copy_rows(source: str, target: Database, shapes: RowShapes, *, without: bytes = b"") -> bool:
    """Copy the sound rows, but for those that hold the value `without`. True if none was left out.

    Only values cross over, so nothing in the source's schema, such as a trigger, reaches the target.
    """
    is_whole = True
    with closing(open_to_read(source)) as connection, target.transaction():
        connection.execute("PRAGMA writable_schema = ON")  # which also lets SQLite read a truncated file
        for table in target.tables():
            if table not in _LEFT_BEHIND:
                is_whole &= _copy_table(connection, target, table, shapes, without)
        if _may_lack_follow_ups(connection):
            for statement in schema.catch_up_statements():
                target.execute(statement)
        target.execute(f"DELETE FROM bodies WHERE {_LACKS_A_PIECE}")
        bodiless = target.execute(
            "INSERT OR IGNORE INTO bodies SELECT number, ? FROM messages", _LOST
        ).rowcount
    return is_whole and not bodiless


def check_rows(path: str, shapes: RowShapes) -> None:
    """Raises `Damaged` for a row that `copy_rows` would leave out."""
    with closing(open_to_read(path)) as connection:
        connection.row_factory = sqlite3.Row
        for table in ("messages", "agents", "shared_rows", "events", "meta"):
            for row in map(dict, connection.execute(f"SELECT * FROM {table}")):
                if not _is_sound(table, row, shapes):
                    raise Damaged(path, f"a row of {table} can't be read")


def mend_header(path: str, model: str) -> None:
    """Give a copy of a damaged file the header of a healthy one, with the size that it really has."""
    with open(model, "rb") as healthy, open(path, "r+b") as file:
        header = bytearray(healthy.read(_HEADER))
        pages = -(-os.path.getsize(path) // int.from_bytes(header[16:18]))
        header[28:32] = pages.to_bytes(4)
        file.write(header)


def _copy_table(
    source: sqlite3.Connection, target: Database, table: str, shapes: RowShapes, without: bytes
) -> bool:
    """Copy from the first row up to the damage, and then from the last row back to it."""
    is_whole = True
    for order in ("ASC", "DESC"):
        try:
            for row in _rows(source, target, table, order):
                is_wanted = _is_sound(table, row, shapes) and not (without and without in row.values())
                is_whole &= is_wanted and _insert(target, table, row)
            return is_whole
        except UnicodeDecodeError:
            is_whole = False
        except sqlite3.Error as error:
            if not is_damage(error) and getattr(error, "sqlite_errorcode", 0) != sqlite3.SQLITE_ERROR:
                raise
            is_whole = False
    return False


def _rows(source: sqlite3.Connection, target: Database, table: str, order: str) -> Iterator[_Row]:
    if not _has_table(source, table):
        return  # it is from an older release
    columns = dict(target.execute("SELECT name, pk FROM pragma_table_info(?)", table).fetchall())
    # This leaves out generated columns.
    names = [name for (name,) in source.execute("SELECT name FROM pragma_table_info(?)", (table,))]
    names = [name for name in names if name in columns]
    key = next((name for name, place in columns.items() if place == 1), "rowid")
    for values in source.execute(f"SELECT {', '.join(names)} FROM {table} ORDER BY {key} {order}"):
        yield dict(zip(names, values, strict=True))


def _may_lack_follow_ups(source: sqlite3.Connection) -> bool:
    """Whether it is from a release that had no such queue, or is too damaged to say."""
    with suppress(sqlite3.DatabaseError, UnicodeDecodeError):
        return not _has_table(source, "follow_ups")
    return True


def _has_table(source: sqlite3.Connection, table: str) -> bool:
    query = "SELECT 1 FROM sqlite_schema WHERE type = 'table' AND rootpage AND name = ?"
    return bool(source.execute(query, (table,)).fetchone())


def _insert(target: Database, table: str, row: _Row) -> bool:
    with suppress(sqlite3.IntegrityError):
        places = ", ".join("?" * len(row))
        target.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({places})", *row.values())
        return True
    return False


def _is_sound(table: str, row: _Row, shapes: RowShapes) -> bool:
    try:
        match table:
            case "messages":
                message = decode(row["record"], Message)
                convert(message.id, Id)  # it names a file
                return (message.id, message.stage) == (row["id"], row["stage"])
            case "bodies":
                return isinstance(row["body"], bytes)
            case "pieces":
                return isinstance(row["data"], bytes)
            case "agents":
                return bool(decode(row["record"], Agent).card.id == row["id"])
            case "shared_rows":
                decode(row["value"], shapes.get(row["key"].partition(":")[0], object))
            case "events":
                decode(row["data"], News if row["type"] == "news" else object)
            case "follow_ups":
                decode(row["payload"].encode(), object)
            case "meta":
                decode(row["value"], object)
    except (Malformed, ValidationError, KeyError, TypeError, AttributeError):
        return False
    return True
