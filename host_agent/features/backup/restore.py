"""Making a home from a backup. All of the file is checked before anything in the home changes."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing

from msgspec.structs import replace

from host_agent.base.clock import rfc3339
from host_agent.base.home import Home, write_private
from host_agent.base.settings import parse_settings
from host_agent.features.backup import archive
from host_agent.features.backup.results import RestoredHost
from host_agent.features.stored_rows import ROW_SHAPES
from host_agent.link.account import Account
from host_agent.store.damage import open_to_read
from host_agent.store.database import Database
from host_agent.store.events import EventLog
from host_agent.upkeep.recovery import rebuilding
from host_agent.upkeep.recovery.salvage import copy_rows
from host_agent.upkeep.recovery.spare_copies import SpareAccount, read_account
from shared.codec import Malformed, encode
from shared.errors import LongwireError


def restore(home: Home, path: str, *, set_aside: bool, take_over: Callable[[], None]) -> RestoredHost:
    """`take_over` stops the daemon and takes its lock."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        raise LongwireError("unreadable_file", f"{path} is not a file that you can read. Check the path.")
    _check_vacant(home, set_aside)
    home.create()
    try:
        with tempfile.TemporaryDirectory(prefix="restoring-", dir=home.root) as folder:
            fresh = os.path.join(folder, "new.db")
            manifest, account = _load(path, folder, fresh)
            take_over()
            _check_vacant(home, set_aside)
            account = _up_to_date(account, read_account(home))
            with closing(Database(fresh)) as database:
                rebuilding.finish(database, home, account)
            return RestoredHost(
                host=manifest.host,
                created_at=rfc3339(manifest.created_at),
                set_aside=_install(home, folder, fresh, account),
            )
    except OSError as error:
        raise LongwireError(
            "storage_failed", f"Can't restore into {home.root}: {error.strerror}. Free some disk space."
        ) from None


def _check_vacant(home: Home, set_aside: bool) -> None:
    if not set_aside and any(map(os.path.exists, (home.keys, home.database))):
        raise LongwireError(
            "home_in_use",
            f"{home.root} already holds a host. Add --set-aside to move its keys and database into "
            f"{home.set_aside} first, or set LONGWIRE_HOME to a new folder.",
        )


def _load(path: str, folder: str, fresh: str) -> tuple[archive.Manifest, SpareAccount]:
    source, settings = os.path.join(folder, archive.DATABASE), os.path.join(folder, archive.SETTINGS)
    with closing(Database(fresh)) as database:
        try:
            manifest = archive.unpack(path, folder)
            with closing(open_to_read(source)) as connection:
                version = connection.execute("PRAGMA user_version").fetchone()[0]
            if version > database.value("PRAGMA user_version"):
                raise Malformed("a newer release wrote it; upgrade Longwire")
            if version < 1 or not copy_rows(source, database, ROW_SHAPES):
                raise Malformed("its database is damaged")
            if os.path.exists(settings):
                with open(settings, "rb") as file:
                    parse_settings(file.read())
            account = Account(database, EventLog(database), os.path.join(folder, archive.KEYS))
            if account.enrollment and not len(account.roster):
                raise Malformed("it has a relay, but no list of hosts")
        except (Malformed, sqlite3.Error, ValueError, TypeError) as error:
            raise _invalid(path, str(error)) from None
        except LongwireError:
            raise _invalid(path, "its keys, settings or account are damaged") from None
    return manifest, SpareAccount.of(account)


def _invalid(path: str, why: str) -> LongwireError:
    return LongwireError(
        "invalid_backup", f"Can't restore {path}: {why}. Nothing was changed; try another copy."
    )


def _up_to_date(backed_up: SpareAccount, here: SpareAccount | None) -> SpareAccount:
    """A host that this home has seen revoked stays so, whatever the backup says."""
    if here is None:
        return backed_up
    is_later = here.host == backed_up.host and len(here.roster) >= len(backed_up.roster)
    account = here if is_later else backed_up
    denied = {*account.denied, *(here.shut_out() | backed_up.shut_out()) - account.shut_out()}
    return replace(account, denied=sorted(denied))


def _install(home: Home, folder: str, fresh: str, account: SpareAccount) -> str | None:
    """The database comes last: a restore that is cut short leaves keys alone, which counts as damage."""
    old = [*rebuilding.database_files(home), home.keys, home.spare_account, home.damage_note]
    kept_in = rebuilding.new_set_aside(home) if any(map(os.path.exists, old)) else None
    if kept_in:
        rebuilding.move_into(kept_in, old)
    write_private(home.spare_account, encode(account))
    settings = os.path.join(folder, archive.SETTINGS)
    if os.path.exists(settings) and not os.path.lexists(home.settings):
        os.makedirs(os.path.dirname(home.settings), exist_ok=True)
        shutil.move(settings, home.settings)
    os.replace(os.path.join(folder, archive.KEYS), home.keys)
    os.replace(fresh, home.database)
    return kept_in
