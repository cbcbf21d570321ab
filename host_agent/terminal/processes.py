"""What can be found out about a process from outside."""

import os
import signal
import stat
import struct
import sys
from collections.abc import Sequence
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path

import psutil

from host_agent.base.text import one_line

_SHELLS = frozenset(
    {"sh", "ash", "bash", "rbash", "dash", "zsh", "ksh", "mksh", "yash", "csh", "tcsh", "fish"}
    | {"nu", "elvish", "xonsh", "pwsh"}
)
_WRAPPERS = ("env", "busybox")
_OPTIONS_WITH_VALUE = ("-o", "+o", "-O", "+O", "--rcfile", "--init-file", "--init-command")
_NAME_LENGTH = 40
# macOS: sys/proc_info.h, and `struct kinfo_proc` in sys/sysctl.h
_PROC_PIDLISTFDS, _FD_INFO, _FD_SOCKET, _FD_PIPE = 1, struct.Struct("iI"), 2, 6
_KERN_PROC_PID, _KINFO_PROC_SIZE, _SIGIGNORE_OFFSET = (1, 14, 1), 648, 232


class Stream(Enum):
    PIPE = auto()  # or a socket
    TERMINAL = auto()
    FILE = auto()  # /dev/null too
    UNKNOWN = auto()  # macOS tells only pipes from the rest


def is_shell(program: str) -> bool:
    """A login shell's name starts with a dash, and some end in a version."""
    return os.path.basename(program).lstrip("-").rstrip("0123456789.-") in _SHELLS


def is_interactive_shell(argv: Sequence[str]) -> bool:
    """Whether this command line runs what is typed at it, rather than a script."""
    words = list(argv)
    while words and os.path.basename(words[0]) in _WRAPPERS:
        del words[0]
        while words and (words[0].startswith("-") or "=" in words[0]):
            del words[: 2 if words[0] in ("-u", "-C") else 1]
    if not words or not is_shell(words[0]):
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
    """The files that a process and its children have open, since it may only launch the real program."""
    paths: list[str] = []
    with suppress(psutil.Error):
        for process in (parent := psutil.Process(pid), *parent.children()):
            paths += [file.path for file in process.open_files()]
    return paths


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def command_line(process: psutil.Process) -> list[str]:
    try:
        return process.cmdline()
    except psutil.Error:
        return []


def name_of(process: psutil.Process) -> str:
    """A process's program and script. Other arguments are left out, since they may be secrets."""
    words = ["unknown"]
    with suppress(psutil.Error):
        words = [process.name()]
        for word in [word for word in process.cmdline()[1:] if not word.startswith("-")][:1]:
            if os.path.isfile(os.path.join(process.cwd(), word)):
                words.append(os.path.basename(word))
    name = os.fsencode(" ".join(dict.fromkeys(words))).decode(errors="replace")
    return one_line(name)[:_NAME_LENGTH]


def stream(pid: int, descriptor: int) -> Stream:
    """What a process's standard input (0) or output (1) leads to."""
    target = ""
    if sys.platform == "darwin":
        import ctypes

        first = ctypes.create_string_buffer(3 * _FD_INFO.size)  # the list is in order
        size = ctypes.CDLL(None).proc_pidinfo(pid, _PROC_PIDLISTFDS, ctypes.c_uint64(0), first, len(first))
        types = dict(_FD_INFO.iter_unpack(first.raw[: max(size, 0)]))
        target = "pipe:" if types.get(descriptor) in (_FD_SOCKET, _FD_PIPE) else ""
    else:
        with suppress(OSError):
            target = os.readlink(f"/proc/{pid}/fd/{descriptor}")
    if target.startswith(("pipe:", "socket:")):
        return Stream.PIPE
    if target.startswith(("/dev/pts/", "/dev/tty")):
        return Stream.TERMINAL
    return Stream.FILE if target else Stream.UNKNOWN


def takes_requests(pid: int, parent: int) -> bool:
    """Whether its parent feeds the process through a pipe, as with an MCP or language server.

    Some move their input off descriptor 0, which only Linux shows.
    """
    fed = _pipes(pid, stat.S_IRUSR) - _pipes(pid, stat.S_IWUSR)
    return stream(pid, 0) is Stream.PIPE or bool(fed and fed & _pipes(parent, stat.S_IWUSR))


def _pipes(pid: int, access: int) -> set[str]:
    pipes = set()
    with suppress(OSError), os.scandir(f"/proc/{pid}/fd") as descriptors:
        for each in descriptors:
            with suppress(OSError):
                if each.stat(follow_symlinks=False).st_mode & access:
                    pipes.add(os.readlink(each))
    return {target for target in pipes if target.startswith("pipe:")}


def ignores_hangup(pid: int) -> bool:
    """Whether the process ignores SIGHUP, as under `nohup`."""
    ignored = 0
    if sys.platform == "darwin":
        import ctypes

        info, size = ctypes.create_string_buffer(_KINFO_PROC_SIZE), ctypes.c_size_t(_KINFO_PROC_SIZE)
        name = (ctypes.c_int * 4)(*_KERN_PROC_PID, pid)
        ctypes.CDLL(None).sysctl(name, len(name), info, ctypes.byref(size), None, ctypes.c_size_t(0))
        [ignored] = struct.unpack_from("I", info.raw, _SIGIGNORE_OFFSET)
    else:
        with suppress(OSError, IndexError):
            ignored = int(Path(f"/proc/{pid}/status").read_bytes().split(b"\nSigIgn:")[1].split()[0], 16)
    return bool(ignored & 1 << (signal.SIGHUP - 1))
