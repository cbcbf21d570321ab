"""A backup: what hosts can't be relied on to give back, namely rosters, quotas and removals.

It holds no envelopes. Their senders keep them and submit them again, whereas one out of a backup might since
have been reported as not delivered.
"""

import os
import sys
import tempfile
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

from relay.errors import RedisTrouble, Refused
from relay.quota import NAMES
from relay.store import accounts, keys, upkeep
from relay.store.backend import Backend
from relay.store.rosters import Rosters
from shared.codec import Malformed, decode, encode
from shared.errors import LongwireError
from shared.names import Count, Id, Millis
from shared.roster import HostAdded, Roster, read_entry

STREAM = "-"


class _Account(Struct):
    roster: Annotated[list[bytes], Meta(min_length=1)]
    quota: dict[str, Count]


class Backup(Struct):
    v: Literal[1]
    accounts: dict[Id, _Account]
    removed: list[Id]
    time: Millis = 0  # when it was begun, by Redis's clock


class RestoredAccounts(Struct):
    accounts: int
    removed: int
    skipped: dict[str, str]  # the reason for each account


async def take(backend: Backend) -> Backup:
    began = await backend.now()
    backup = Backup(1, {}, sorted({account async for account in accounts.each_removed(backend)}), began)
    async for account in accounts.each_account(backend):
        usage = await accounts.usage(backend, account)
        if usage and (roster := await backend.call("LRANGE", keys.of(account, "roster"), 0, -1)):
            backup.accounts[account] = _Account(roster, usage.own_quota)
    return backup


async def restore(backend: Backend, backup: Backup) -> RestoredAccounts:
    """Adds to what Redis has, and never takes an entry, a quota, a removal or a readmission back."""
    await upkeep.end_epochs(backend)
    readmitted = {}
    for account in backup.removed:
        if await upkeep.is_readmitted(backend, account, since=backup.time):
            readmitted[account] = "readmitted"
        else:
            await accounts.remove(backend, account)
    rosters, skipped = Rosters(backend), {}
    for account, saved in backup.accounts.items():
        try:
            await _restore_roster(rosters, account, saved.roster)
        except RedisTrouble:
            raise
        except Refused as refusal:
            skipped[account] = refusal.code
            continue
        usage = await accounts.usage(backend, account)
        await accounts.set_quota(backend, account, {**saved.quota, **(usage.own_quota if usage else {})})
    removed = len(backup.removed) - len(readmitted)
    return RestoredAccounts(len(backup.accounts) - len(skipped), removed, skipped | readmitted)


def write(backup: Backup, file: str) -> None:
    """An earlier backup stays whole until this one is."""
    if file == STREAM:
        sys.stdout.buffer.write(encode(backup) + b"\n")
        return
    target = Path(os.path.realpath(file))
    if target.exists() and not target.is_file():
        raise LongwireError(
            "backup_failed", f"{file} is not a regular file. Give one, or - for standard output."
        )
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".backup-") as folder:
            with open(os.open(f"{folder}/draft", os.O_WRONLY | os.O_CREAT, 0o600), "wb") as draft:
                draft.write(encode(backup) + b"\n")
                draft.flush()
                os.fsync(draft.fileno())
            os.replace(f"{folder}/draft", target)
    except OSError as error:
        raise LongwireError("backup_failed", f"Can't write {file}: {error.strerror}. Give another.") from None


def read(file: str) -> Backup:
    """Check the whole file, so that a bad one is refused before Redis is touched."""
    try:
        backup = decode(sys.stdin.buffer.read() if file == STREAM else Path(file).read_bytes(), Backup)
        for account, saved in backup.accounts.items():
            if Roster(saved.roster).account != account or not saved.quota.keys() <= set(NAMES):
                raise Malformed(f"account {account} has been altered")
    except OSError as error:
        raise LongwireError(
            "invalid_backup", f"Can't read {file}: {error.strerror}. Check its name."
        ) from None
    except Malformed as error:
        raise LongwireError(
            "invalid_backup",
            f"{file} is not a whole backup ({error}). Give a file from `longwire-relay backup` of this "
            "version or an earlier one.",
        ) from None
    return backup


async def _restore_roster(rosters: Rosters, account: str, entries: list[bytes]) -> None:
    first = read_entry(entries[0])
    if isinstance(first, HostAdded) and first.signup:
        await rosters.use_ticket(first.signup, account)
    while True:
        roster = await rosters.read(account)
        common = min(len(roster), len(entries))
        if common and roster.entries[common - 1] != entries[common - 1]:
            raise Refused("roster_forked", "Redis has another history of the account.")
        if common == len(entries):
            return
        await rosters.append(account, roster, entries[common])
