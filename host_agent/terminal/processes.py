"""An agent's processes: whether one is a shell, and ending them all."""

import asyncio
import os
import signal
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

import msgspec
import psutil

from host_agent.terminal.holder import files, system

GRACE = 3.0
_KILL_TIMEOUT = 5.0
_SHELLS = frozenset(
    {"sh", "ash", "bash", "rbash", "dash", "zsh", "ksh", "mksh", "yash", "csh", "tcsh", "fish"}
    | {"nu", "elvish", "xonsh", "pwsh"}
)
_WRAPPERS = ("env", "busybox")
_OPTIONS_WITH_VALUE = ("-o", "+o", "-O", "+O", "--rcfile", "--init-file", "--init-command")
_HOLDER_SCRIPT = os.path.join("host_agent", "terminal", "holder", "main.py")


def is_interactive_shell(argv: Sequence[str]) -> bool:
    """Whether this command line runs what is typed at it, rather than a script."""
    words = list(argv)
    while words and os.path.basename(words[0]) in _WRAPPERS:
        del words[0]
        while words and (words[0].startswith("-") or "=" in words[0]):
            del words[: 2 if words[0] in ("-u", "-C") else 1]
    if not words or os.path.basename(words[0]).lstrip("-").rstrip("0123456789.-") not in _SHELLS:
        return False
    arguments = iter(words[1:])
    for word in arguments:
        if word in _OPTIONS_WITH_VALUE:
            next(arguments, None)
        elif not word.startswith(("-", "+")) or word.startswith("--command"):
            return False
        elif not word.startswith("--") and ("c" in word or "s" in word):
            return "c" not in word
    return True


def group_is_shell(group: int) -> bool:
    try:
        return group > 0 and is_interactive_shell(psutil.Process(group).cmdline())
    except psutil.Error:
        return False


def open_files(pid: int) -> list[str]:
    """Those of its children too, since a program may be a launcher of the real one."""
    paths: list[str] = []
    with suppress(psutil.Error):
        for process in (parent := psutil.Process(pid), *parent.children()):
            paths += [file.path for file in process.open_files()]
    return paths


class _Identity(msgspec.Struct, frozen=True):
    pid: int
    started: float
    boot: str


def remember_agent(folder: str, pid: int) -> None:
    """Note who the agent is, so that it can be stopped without its holder, and no stranger with its pid."""
    with suppress(psutil.Error, OSError):
        identity = _Identity(pid, psutil.Process(pid).create_time(), system.boot_id())
        files.replace(os.path.join(folder, files.PROCESS), msgspec.json.encode(identity))


def _remembered_agent(folder: str) -> psutil.Process | None:
    with suppress(psutil.Error, msgspec.DecodeError):
        identity = msgspec.json.decode(files.read(os.path.join(folder, files.PROCESS)), type=_Identity)
        process = psutil.Process(identity.pid)
        if identity.boot == system.boot_id() and abs(process.create_time() - identity.started) < 2:
            return process
    return None


class Tree:
    """Everything below a holder or in its agent's session, but for other daemons and holders."""

    def __init__(self, folder: str, holder_pid: int | None) -> None:
        agent = _remembered_agent(folder)
        self._known = {agent} if agent else set()
        self._session = agent.pid if agent else None
        self._holder = None
        with suppress(psutil.Error):
            self._holder = psutil.Process(holder_pid) if holder_pid else None

    async def end(self) -> None:
        if self._known or self._holder:
            # SIGCONT lets a stopped process act on the others.
            await self._signal_until_gone((signal.SIGTERM, signal.SIGCONT), GRACE)
            await self._signal_until_gone((signal.SIGKILL,), _KILL_TIMEOUT)

    async def end_holder(self) -> None:
        """It leaves by itself once the agent has exited and the daemon has let go."""
        deadline = time.monotonic() + 2
        while self._holder and _is_alive(self._holder):
            if time.monotonic() > deadline:
                with suppress(psutil.Error):
                    self._holder.kill()
                return
            await asyncio.sleep(0.005)

    async def _signal_until_gone(self, signals: Sequence[signal.Signals], timeout: float) -> None:
        deadline = time.monotonic() + timeout
        signalled: set[psutil.Process] = set()
        while time.monotonic() < deadline and (members := await asyncio.to_thread(self._members)):
            for process in members - signalled:
                with suppress(psutil.Error):
                    for number in signals:
                        process.send_signal(number)
            signalled |= members
            await asyncio.sleep(0.02)

    def _members(self) -> set[psutil.Process]:
        children = defaultdict(list)
        found = list(self._known)
        for pid in psutil.pids():
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                children[process.ppid()].append(process)
                if os.getsid(pid) == self._session:
                    found.append(process)
        if self._holder and _is_alive(self._holder):
            found += children[self._holder.pid]
        members = set()
        while found:
            process = found.pop()
            if process not in members and _is_alive(process) and not _is_spared(process):
                members.add(process)
                found += children[process.pid]
        # They stay known, because without a subreaper a parent's death cuts its children loose.
        self._known = members
        return members


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _is_spared(process: psutil.Process) -> bool:
    """A command inside an agent may have started the daemon, which serves all the others."""
    try:
        words = process.cmdline()
    except psutil.Error:
        return False
    is_daemon = ("-m", "host_agent.daemon") in pairwise(words)
    is_holder = "-S" in words and words[-1].endswith(_HOLDER_SCRIPT)
    return is_daemon or is_holder or process.pid == os.getpid()
