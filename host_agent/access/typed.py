"""Telling a command that a person typed at a shell from one that a script runs."""

import os
from contextlib import suppress
from itertools import pairwise

import psutil

_SHELLS = ("sh", "bash", "zsh", "dash", "fish", "ksh", "csh", "tcsh", "nu", "elvish", "pwsh")


def was_typed(pid: int) -> bool:
    """For a process in its terminal's foreground. An interactive shell gives each command its own group."""
    with suppress(psutil.Error, OSError):
        command = psutil.Process(pid)
        arguments, parent = command.cmdline()[2:], command.parent()  # after Python and the script
        while parent and arguments and parent.cmdline()[-len(arguments) :] == arguments:  # as `uv run` does
            parent = parent.parent()
        return bool(parent and _is_prompt(parent.cmdline()) and os.getpgid(parent.pid) != os.getpgid(pid))
    return False


def _is_prompt(words: list[str]) -> bool:
    """A shell that was given neither a script nor a command. An editor's terminal gives it `--init-file`."""
    is_shell = bool(words) and os.path.basename(words[0].lstrip("-")) in _SHELLS
    return is_shell and all(word[:1] == "-" or before[:2] == "--" for before, word in pairwise(words))
