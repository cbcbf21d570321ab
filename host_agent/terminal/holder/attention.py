"""Whether the agent waits for its terminal at this moment, told without typing anything.

Linux shows the system call in which each thread sleeps, to an ancestor such as the holder.
"""

import os
import struct
import sys

from host_agent.terminal.holder import wire

_READ, _SELECT, _POLL, _PPOLL, _EPOLL, _WAIT = range(6)
_NUMBERS = {
    "x86_64": ((0, 19), (23, 270), (7,), (271,), (232, 281, 441), (61, 247)),
    "aarch64": ((63, 65), (72,), (), (73,), (22, 441), (260, 95)),
}
_CALLS = {
    number: call for call, numbers in enumerate(_NUMBERS.get(os.uname().machine, ())) for number in numbers
}
_DEV_TTY = os.makedev(5, 0)
_POLLIN = 1
_MAX_THREADS = 512
_NO_TIMEOUT = 0xFFFFFFFF


def find(slave: int) -> int:
    if sys.platform != "linux" or not _CALLS:
        return wire.UNSURE
    terminal = (os.fstat(slave).st_rdev, _DEV_TTY)
    found: list[int] = []
    try:
        pids = _text(f"/proc/self/task/{os.getpid()}/children").split()
    except OSError:
        return wire.UNSURE
    while pids:
        if len(found) > _MAX_THREADS:
            return wire.UNSURE
        try:
            tasks = f"/proc/{pids.pop()}/task"
            for thread in os.listdir(tasks):
                pids += _text(f"{tasks}/{thread}/children").split()
                if (state := _of_thread(f"{tasks}/{thread}", terminal)) is not None:
                    found.append(state)
        except PermissionError:
            found.append(wire.UNSURE)
        # The thread moved on while it was being read.
        except (OSError, ValueError, OverflowError, IndexError, struct.error):
            found.append(wire.RUNNING)
    if wire.WAITING_ONLY in found:
        return wire.WAITING_ONLY if len(found) == 1 else wire.WAITING
    return next((state for state in (wire.WAITING, wire.UNSURE, wire.RUNNING) if state in found), wire.DEAF)


def _of_thread(thread: str, terminal: tuple[int, int]) -> int | None:
    """None for a thread that is dead or only waits for a child, as a wrapper script does."""
    state = _text(f"{thread}/stat").rpartition(") ")[2][:1]
    if state != "S":
        return None if state == "Z" else wire.DEAF if state in "Tt" else wire.RUNNING
    number, *fields = _text(f"{thread}/syscall").split()
    if number == "running":
        return wire.RUNNING
    call = _CALLS.get(int(number))
    if call is None:
        return wire.DEAF
    if call == _WAIT:
        return None
    descriptors, endless = _awaited(thread, call, [int(field, 16) for field in fields])
    ours = [os.stat(f"{thread}/fd/{descriptor}").st_rdev in terminal for descriptor in descriptors]
    if not any(ours):
        return wire.DEAF
    return wire.WAITING_ONLY if endless and all(ours) else wire.WAITING


def _awaited(thread: str, call: int, arguments: list[int]) -> tuple[list[int], bool]:
    """The descriptors that a call waits to read, and whether it is known to have no timeout."""
    if call == _READ:
        return [arguments[0]], True
    if call == _SELECT:
        count = min(arguments[0], 1024) if arguments[1] else 0
        bits = int.from_bytes(_memory(thread, arguments[1], (count + 7) // 8), "little")
        return [descriptor for descriptor in range(count) if bits >> descriptor & 1], not arguments[4]
    if call == _EPOLL:
        return _in_epoll(thread, arguments[0]), False
    entries = struct.iter_unpack("ihh", _memory(thread, arguments[0], 8 * min(arguments[1], 1024)))
    endless = arguments[2] & _NO_TIMEOUT == _NO_TIMEOUT if call == _POLL else not arguments[2]
    return [descriptor for descriptor, events, _ in entries if descriptor >= 0 and events & _POLLIN], endless


def _in_epoll(thread: str, epoll: int) -> list[int]:
    rows = [
        line.split() for line in _text(f"{thread}/fdinfo/{epoll}").splitlines() if line.startswith("tfd:")
    ]
    # An entry outlives its descriptor while a copy of that is open.
    return [
        int(row[1]) for row in rows if int(row[3], 16) & _POLLIN and os.path.exists(f"{thread}/fd/{row[1]}")
    ]


def _memory(thread: str, address: int, size: int) -> bytes:
    with open(f"{thread}/mem", "rb", buffering=0) as file:
        return os.pread(file.fileno(), size, address) if size else b""


def _text(path: str) -> str:
    with open(path, "rb", buffering=0) as file:
        return file.read().decode(errors="replace")
