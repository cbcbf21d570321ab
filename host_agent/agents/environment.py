"""The environment that an agent starts in."""

import asyncio
import json
import logging
import os
import pwd
import shlex
import signal
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL

from host_agent.base.agent_variables import AGENT_MARKS
from host_agent.base.background import within
from host_agent.base.home import Home, write_private
from shared.errors import LongwireError

log = logging.getLogger(__name__)

_SHELL_PATIENCE = 10.0
# What a login has before its shell reads any file.
_LOGIN_VARIABLES = ("HOME", "USER", "LOGNAME", "SHELL", "PATH", "LANG", "LC_ALL", "TMPDIR", "XDG_RUNTIME_DIR")
# These describe the terminal that the caller is in, which is not the agent's.
_TERMINAL_VARIABLES = ("TMUX", "TMUX_PANE", "STY", "COLUMNS", "LINES", "TERM_PROGRAM", "TERM_PROGRAM_VERSION")
_DUMP = "import json, os, sys; json.dump(dict(os.environ), open(sys.argv[1], 'w'))"


def install_command(home: Home) -> None:
    """Put `longwire` where agents' PATH finds it, however Longwire was installed."""
    start = "from longwire_launch import host; host()"
    script = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -I -c {shlex.quote(start)} "$@"\n'
    path = Path(command_path(home))
    # An unchanged script is not written again, so that a full disk can't keep the daemon from starting.
    if not (os.access(path, os.R_OK | os.X_OK) and path.read_bytes() == script.encode()):
        write_private(str(path), script.encode(), 0o700)


def command_path(home: Home) -> str:
    return os.path.join(home.bin, "longwire")


def agent_environment(home: Home, base: dict[str, str], agent: str, token: str) -> dict[str, str]:
    env = {name: value for name, value in base.items() if name not in AGENT_MARKS + _TERMINAL_VARIABLES}
    path = [folder for folder in env.get("PATH", os.defpath).split(os.pathsep) if folder != home.bin]
    return env | {
        "TERM": "xterm-256color" if env.get("TERM", "dumb") == "dumb" else env["TERM"],
        "PATH": os.pathsep.join([home.bin, *path]),
        "LONGWIRE_HOME": home.root,
        "LONGWIRE_SOCKET": home.socket,
        "LONGWIRE_AGENT_ID": agent,
        "LONGWIRE_TOKEN": token,
    }


def parse_assignments(assignments: list[str], callers: dict[str, str] | None) -> dict[str, str]:
    """A name alone takes its value from the caller's environment, which only the caller's host has."""
    env = {}
    for number, assignment in enumerate(assignments, 1):
        name, equals, value = assignment.partition("=")
        if not name or "\0" in assignment or not (equals or name in (callers or {})):
            # The value may be a secret, so the error doesn't repeat it.
            raise LongwireError(
                "usage", f"--env number {number} is neither NAME=VALUE nor the name of an exported variable."
            )
        env[name] = value if equals else (callers or {})[name]
    return env


async def login_environment() -> dict[str, str]:
    """What the person's shell would give a program, for an agent that no process here asked for."""
    base = {name: os.environ[name] for name in _LOGIN_VARIABLES if name in os.environ}
    base.setdefault("HOME", os.path.expanduser("~"))
    try:
        env = await _ask_shell(base.get("SHELL") or pwd.getpwuid(os.getuid()).pw_shell, base)
    except (OSError, KeyError, ValueError) as error:
        log.warning("the login shell gave no environment (%s)", type(error).__name__)
        env = base
    # A profile may reset PATH, and lose the folder that the daemon itself was started with.
    folders = [*env.get("PATH", os.defpath).split(os.pathsep), *base.get("PATH", "").split(os.pathsep)]
    return env | {"PATH": os.pathsep.join(dict.fromkeys(filter(None, folders)))}


async def _ask_shell(shell: str, env: dict[str, str]) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        answer = Path(folder, "env.json")
        dump = shlex.join([sys.executable, "-I", "-S", "-c", _DUMP, str(answer)])
        # Interactive too, because that is where version managers put themselves on PATH.
        process = await asyncio.create_subprocess_exec(
            *(shell, "-l", "-i", "-c", dump),
            stdin=DEVNULL,
            stdout=DEVNULL,
            stderr=DEVNULL,
            env=env,
            start_new_session=True,
        )
        try:
            await within(process.wait(), _SHELL_PATIENCE)
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
        found: dict[str, str] = json.loads(answer.read_text())
        return found
