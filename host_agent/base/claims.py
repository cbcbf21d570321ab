"""Keeping a home to one machine at a time. It goes by a record in the home, since locks may not be shared."""

import os
import shlex
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from host_agent.base.home import Home, write_private
from host_agent.base.machine import Machine, may_be_shared
from host_agent.base.owners import OWNER_FILE, Owner, read_owner, was_used_here
from host_agent.base.sockets import is_bound, socket_files
from shared.errors import LongwireError

LOOK_EVERY = 2.0  # seconds between a daemon's looks at whether the home is still its own
_TURN_PATIENCE = 5.0


def check_claim(home: Home) -> None:
    """Refuses a home that is in use on another machine, or is another machine's usual one."""
    if home.is_listening() or not os.path.isdir(home.root):
        return
    here, owner = Machine.here(), read_owner(home.root)
    if owner is None:
        is_kept = os.path.exists(home.database) and (home.is_usual or socket_files(home.root))
        if is_kept and may_be_shared(home.root) and not was_used_here(home.root, here):
            raise _refusal(home, "is on a shared disk, and seems to belong to another machine")
        return
    _check_containers(home, owner, here)
    there = owner.machine
    if not (owner.shared or may_be_shared(home.root)) or _has_ended_or_is_here(home, owner, here):
        return
    if owner.in_use:
        raise _refusal(home, f"is in use on {there.name}, whose daemon or agents may still run")
    if home.is_usual and not here.may_succeed(there):
        raise _refusal(home, f"is the usual home of {there.name}")


def claim(home: Home, *, in_use: bool) -> None:
    with _turn(home):
        check_claim(home)
        try:
            _record(home, in_use)
        except OSError:  # a full disk keeps a daemon from starting only if others could miss it
            owner = read_owner(home.root)
            is_ours = owner and owner.in_use and owner.machine.is_same(Machine.here())
            if may_be_shared(home.root) and not is_ours:
                raise


def update_claim(home: Home, *, in_use: bool) -> None:
    """Record the claim again, from a daemon that runs on this machine."""
    with suppress(OSError):
        _record(home, in_use)


def take_over(home: Home) -> None:
    """Claim the home on the person's word that the other machine has gone."""
    with suppress(LongwireError):
        check_claim(home)
        return
    if owner := read_owner(home.root):
        _check_containers(home, owner, Machine.here())
    with _turn(home):
        _record(home, in_use=True)
    for lock in (home.lock, home.start_lock):  # NFS 3 keeps a dead machine's locks
        Path(lock).unlink(missing_ok=True)
    time.sleep(2 * LOOK_EVERY)  # a daemon that does still run there finds out, and goes


def _has_ended_or_is_here(home: Home, owner: Owner, here: Machine) -> bool:
    there = owner.machine
    if here.shares_kernel(there):  # through another mount, a container's sockets would look dead
        return here.pids == there.pids or owner.device == os.stat(home.root).st_dev
    return here.is_same(there) and here.hardware == there.hardware


def _check_containers(home: Home, owner: Owner, here: Machine) -> None:
    """A daemon here could talk to another container's holders, but would signal the wrong pids."""
    if owner.machine.pids != here.pids and any(map(is_bound, socket_files(home.root))):
        raise LongwireError(
            "home_in_use",
            f"{home.root} has agents running on {owner.machine.name}, outside this container or sandbox. "
            "Run `longwire up` there, or set LONGWIRE_HOME to another folder.",
        )


def _record(home: Home, in_use: bool) -> None:
    owner = Owner(Machine.here(), may_be_shared(home.root), os.stat(home.root).st_dev, in_use)
    write_private(home.path(OWNER_FILE), msgspec.json.encode(owner))


@contextmanager
def _turn(home: Home) -> Iterator[None]:
    """A lock made of a folder, as making one is atomic everywhere. One that stays is from a crash."""
    folder, give_up = Path(home.path("claiming")), time.monotonic() + _TURN_PATIENCE
    with suppress(OSError):
        while time.monotonic() < give_up:
            with suppress(FileExistsError):
                folder.mkdir()
                break
            time.sleep(0.05)
    try:
        yield
    finally:
        with suppress(OSError):
            folder.rmdir()


def _refusal(home: Home, why: str) -> LongwireError:
    command = f"LONGWIRE_HOME={shlex.quote(home.root)} longwire up --take-over"
    return LongwireError(
        "home_in_use",
        f"{home.root} {why}. Use it there, or give this machine another LONGWIRE_HOME. If that machine has "
        f"gone for good, or is this one, run `{command}`.",
    )
