"""Setting a damaged database aside, going on with what can be saved, and telling the person."""

import logging
import os
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from host_agent.base.home import Home, write_private
from host_agent.link.identity import load_keys
from host_agent.store.damage import Damaged, inspect
from host_agent.store.database import Database
from host_agent.store.events import News
from host_agent.upkeep.recovery import rebuilding
from host_agent.upkeep.recovery.salvage import RowShapes, copy_rows, mend_header
from host_agent.upkeep.recovery.spare_copies import SpareAccount, read_account
from shared import limits
from shared.errors import LongwireError

log = logging.getLogger(__name__)

_REPORT = "REPORT.txt"
_START_PATIENCE = 2.0  # the rest of a large file is read later, in the background


def check(home: Home) -> None:
    """Raise `Damaged` if the database is. Keys with no database are damage, as the database is made first."""
    with suppress(FileNotFoundError):
        why, _, record = Path(home.damage_note).read_bytes().partition(b"\n")
        raise Damaged(home.database, why.decode(errors="replace"), record)
    has_keys = os.path.exists(home.keys)
    if not os.path.exists(home.database):
        if has_keys:
            raise Damaged(home.database, "the file is missing")
    elif os.path.getsize(home.database):
        inspect(home.database, _START_PATIENCE)
    elif has_keys:
        raise Damaged(home.database, "the file is empty")
    else:
        os.unlink(home.database)


def leave_note(home: Home, damage: Damaged) -> bool:
    """Record the damage for the next daemon, which might not come across it by itself."""
    with suppress(OSError):
        write_private(home.damage_note, damage.why.replace("\n", " ").encode() + b"\n" + damage.record)
        return True
    return False


def repair(home: Home, damage: Damaged, shapes: RowShapes, *, salvage: bool) -> None:
    """Nothing is moved until the new database is complete, so a full disk leaves the home as it was."""
    if len(reports(home)) >= limits.DAMAGED_COPIES:
        raise LongwireError(
            "storage_damaged",
            f"{home.database} is damaged ({damage.why}), as {limits.DAMAGED_COPIES} before it were. "
            f"Check the disk, then move or delete the folders in {home.set_aside} and run `longwire up`.",
        )
    try:
        _replace_database(home, damage, shapes, salvage)
    except OSError as error:
        raise LongwireError(
            "storage_failed",
            f"{home.database} is damaged ({damage.why}), and can't be repaired: {error.strerror}. "
            "Free some disk space, or check the disk, and run `longwire up`.",
        ) from None


def _replace_database(home: Home, damage: Damaged, shapes: RowShapes, salvage: bool) -> None:
    keys, account = load_keys(home.keys), read_account(home)
    if account and not (keys and keys.host_id == account.host):
        account = None
    with rebuilding.scratch_folder(home) as scratch:
        fresh = os.path.join(scratch, "new.db")
        Database(fresh).close()
        source = _readable_copy(home, scratch, fresh) if salvage else None
        with closing(Database(fresh)) as database:
            if source:
                with suppress(sqlite3.DatabaseError):
                    copy_rows(source, database, shapes, without=damage.record)
            rebuilding.finish(database, home, account)
            saved = [database.value(f"SELECT count(*) FROM {table}") for table in ("agents", "messages")]
        folder = rebuilding.new_set_aside(home)
        report = _report(damage, folder, account, *saved)
        write_private(os.path.join(folder, _REPORT), f"{report}\n".encode())
        rebuilding.move_into(folder, rebuilding.database_files(home) + [home.keys] * (account is None))
        os.replace(fresh, home.database)
    Path(home.damage_note).unlink(missing_ok=True)
    log.error("%s", report)


def reports(home: Home) -> list[News]:
    """A report for each damaged database that is still set aside."""
    found = []
    for path in sorted(Path(home.set_aside).glob(f"*/{_REPORT}")):
        with suppress(OSError):
            text = path.read_text(errors="replace").strip()
            found.append(News("storage_damaged", text, int(path.stat().st_mtime * 1000)))
    return found


def _readable_copy(home: Home, scratch: str, model: str) -> str | None:
    """A copy of the damaged file to read from, since SQLite changes the files that it opens."""
    if not os.path.exists(home.database):
        return None
    copy = shutil.copyfile(home.database, os.path.join(scratch, "old.db"))
    with suppress(FileNotFoundError):
        shutil.copyfile(f"{home.database}-wal", f"{copy}-wal")
    mend_header(copy, model)
    return copy


def _report(damage: Damaged, folder: str, account: SpareAccount | None, agents: int, messages: int) -> str:
    membership = (
        ""
        if account
        else "Its list of hosts was lost too, so it has new keys and no account: if it was enrolled, run "
        "`longwire revoke` for it and `longwire invite` on another host, and `longwire enroll` here. "
    )
    return (
        f"This host's database was damaged ({damage.why}). What was left of it is in {folder}. "
        f"The host goes on with what could be saved (agents: {agents}, messages: {messages}). {membership}"
        "Messages that were under way will not be typed or sent again: check `longwire messages --status "
        "unconfirmed` and `longwire job list`. Check the disk too. To go back to a backup instead, run "
        "`longwire restore FILE --set-aside`. This is repeated until you move or delete that folder."
    )
