"""Telling a command that a person typed at a shell from one that a script runs."""

import os
from contextlib import suppress

import psutil

from host_agent.terminal.processes import is_interactive_shell


def was_typed(pid: int) -> bool:
    """Whether an interactive shell started this foreground process, in a process group of its own."""
    with suppress(psutil.Error, OSError):
        command = psutil.Process(pid)
        arguments, parent = command.cmdline()[2:], command.parent()  # after Python and the script
        while parent and arguments and parent.cmdline()[-len(arguments) :] == arguments:  # as `uv run` does
            parent = parent.parent()
        return bool(
            parent and is_interactive_shell(parent.cmdline()) and os.getpgid(parent.pid) != os.getpgid(pid)
        )
    return False
