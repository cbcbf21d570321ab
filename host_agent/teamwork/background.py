"""Finding what an agent has left running in the background."""

import os
import sys
import time
from contextlib import suppress

import psutil

_SHELLS = ("sh", "bash", "zsh", "dash", "fish", "ksh")


def background_work(holder: int, agent: int, since: float) -> str | None:
    """The name of a command that began after `since` and still runs.

    A command is a shell that was given one, a process whose parent has gone, or one on a terminal of its own.
    That leaves out the language and MCP servers that an agent starts, which run for as long as it does.
    """
    since -= _start_times_lag()
    with suppress(psutil.Error):
        for process in psutil.Process(holder).children(recursive=True):
            with suppress(psutil.Error):
                is_new = process.pid != agent and process.create_time() >= since
                if (
                    is_new
                    and process.status() != psutil.STATUS_ZOMBIE
                    and _is_command(process, holder, agent)
                ):
                    return str((process.children(recursive=True) or [process])[-1].name())
    return None


def _start_times_lag() -> float:
    """Linux dates a process from the boot, whose time it gives in whole seconds."""
    if sys.platform != "linux":
        return 0
    return time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) - float(psutil.boot_time())


def _is_command(process: psutil.Process, holder: int, agent: int) -> bool:
    words = process.cmdline() or [""]
    has_command = any(word.startswith("-") and "c" in word for word in words[1:3])
    has_own_terminal = process.terminal() not in (None, psutil.Process(agent).terminal())
    return (
        process.ppid() == holder
        or (os.path.basename(words[0]) in _SHELLS and has_command)
        or has_own_terminal
    )
