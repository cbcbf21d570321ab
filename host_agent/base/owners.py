"""Which machine a home belongs to, and so which of the usual homes is this machine's."""

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import msgspec
import psutil

from host_agent.base.machine import Machine, may_be_shared
from host_agent.base.sockets import is_bound, socket_files
from shared.errors import LongwireError
from shared.names import tidy

OWNER_FILE = "machine.json"
MACHINES = "machines"


class Owner(msgspec.Struct, frozen=True):
    machine: Machine
    shared: bool  # as that machine saw the file system; to its server, NFS is a local disk
    device: int
    in_use: bool  # until a daemon stops with no agent running


def read_owner(root: str) -> Owner | None:
    try:
        return msgspec.json.decode(Path(root, OWNER_FILE).read_bytes(), type=Owner)
    except (FileNotFoundError, NotADirectoryError, msgspec.DecodeError):
        return None


def usual_root(folder: str) -> str:
    """This machine's default home: the folder itself on a local disk, and else one inside it."""
    here, owners = Machine.here(), {}
    for root in _roots(folder):
        with suppress(OSError):
            if owner := read_owner(root):
                owners[root] = owner
    if own := next((root for root, owner in owners.items() if here.is_same(owner.machine)), None):
        return own
    first = owners.get(folder)
    if not (may_be_shared(folder) or (first and first.shared)):
        return folder
    if first is None and was_used_here(folder, here):
        return folder
    if left := next((root for root, owner in owners.items() if here.may_succeed(owner.machine)), None):
        return left
    root = os.path.join(folder, MACHINES, _short(here) or "host")
    return f"{root}-{here.boot[:8] or here.id[:8]}" if root in owners else root


def neighbours(folder: str, own: str) -> list[str]:
    return [root for root in _roots(folder) if root != own and os.path.exists(Path(root, "longwire.db"))]


def _roots(folder: str) -> list[str]:
    return [folder, *map(str, sorted(Path(folder, MACHINES).glob("*")))]


def was_used_here(root: str, here: Machine) -> bool:
    """Judge a home that names no machine by the traces that its daemon has left."""
    if not os.path.exists(database := Path(root, "longwire.db")):
        return False
    sockets = socket_files(root)
    if any(map(is_bound, sockets)):
        return True
    boot, has_started_agent = psutil.boot_time(), False
    for process in Path(root, "agents").glob("*/process"):
        with suppress(OSError):
            if here.boot and here.boot.encode() in process.read_bytes():
                return True
            has_started_agent |= bool(here.boot) and process.stat().st_mtime > boot
    if _host_name(root) == _short(here):
        return True
    # A cluster's nodes may boot in the same second, so this counts only if nothing speaks for another.
    return not (sockets or has_started_agent) and abs(_boot_time(database) - boot) < 2


class _Account(msgspec.Struct):
    host: str
    roster: list[bytes]


def _host_name(root: str) -> str | None:
    from shared.roster import Roster

    with suppress(OSError, ValueError, KeyError, LongwireError):
        account = msgspec.json.decode(Path(root, "account.json").read_bytes(), type=_Account)
        return Roster(account.roster).members[account.host].name
    return None


def _boot_time(database: Path) -> int:
    """An immutable database is read without locks, and nothing is written beside it."""
    with (
        suppress(sqlite3.Error, TypeError, ValueError),
        closing(sqlite3.connect(f"{database.as_uri()}?immutable=1", uri=True)) as connection,
    ):
        return int(connection.execute("SELECT value FROM meta WHERE key = 'boot'").fetchone()[0])
    return 0


def _short(machine: Machine) -> str:
    return tidy(machine.name.partition(".")[0])
