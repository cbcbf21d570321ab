"""The database's version, which is the number of migrations that it has had."""

import sqlite3
from importlib.resources import files

from shared.errors import LongwireError


def migrations() -> list[str]:
    folder = files("host_agent.store") / "migrations"
    steps = sorted((step for step in folder.iterdir() if step.name.endswith(".sql")), key=lambda it: it.name)
    return [step.read_text(encoding="utf-8") for step in steps]


def refuse_newer(connection: sqlite3.Connection, path: str) -> None:
    if _version(connection) > len(migrations()):
        raise LongwireError("storage_failed", f"A newer Longwire wrote {path}. Upgrade this one.")


def migrate(connection: sqlite3.Connection) -> None:
    """In one transaction, so that after a failure the release that wrote the file can still open it."""
    steps = migrations()
    if due := steps[_version(connection) :]:
        connection.executescript("\n".join(["BEGIN;", *due, f"PRAGMA user_version = {len(steps)}; COMMIT;"]))


def catch_up_statements() -> list[str]:
    """The part of migration 3 that queues what a release with no queue of follow-ups may have lost."""
    _create_table, *inserts = migrations()[2].split(";\n")
    return list(filter(str.strip, inserts))


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])
