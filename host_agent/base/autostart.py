"""Starting the daemon on demand, once, however many commands race to do it."""

import fcntl
import json
import os
import subprocess
import sys
import time
from contextlib import suppress

from host_agent.base.client import Client, NotRunning
from host_agent.base.home import Home
from shared.errors import LongwireError

# What marks a process as being inside one agent, whether Longwire's or that agent's own.
IDENTITY_VARIABLES = (
    "LONGWIRE_AGENT_ID",
    "LONGWIRE_SOCKET",
    "LONGWIRE_TOKEN",
    "CLAUDECODE",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_CHILD_SESSION",
    "CLAUDE_CODE_SSE_PORT",
    "CODEX_SANDBOX",
    "CODEX_SANDBOX_NETWORK_DISABLED",
    "CODEX_THREAD_ID",
    "GEMINI_CLI",
    "OPENCODE",
    "OPENCODE_PID",
)


def daemon_command(home: Home) -> list[str]:
    return [sys.executable, "-I", "-m", "host_agent.daemon", home.root]


def daemon_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in IDENTITY_VARIABLES}


def start_and_connect(home: Home) -> Client:
    home.create()
    with open(os.path.join(home.sockets, "start.lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            return Client(home)
        except NotRunning:
            said = _start(home)
        try:
            return Client(home)
        except NotRunning:
            if said.startswith(b'{"error"'):
                raise LongwireError(**json.loads(said)["error"]) from None
            raise LongwireError("daemon_gone", "The daemon didn't start. `longwire logs` says why.") from None


def wait_until_gone(pid: int) -> None:
    import psutil

    with suppress(psutil.NoSuchProcess):
        daemon = psutil.Process(pid)
        while daemon.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.005)


def _start(home: Home) -> bytes:
    """The daemon closes its standard output when it listens, or writes there why it can't."""
    log = os.open(home.log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    try:
        return subprocess.run(
            [*daemon_command(home), "--detach"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            cwd="/",
            env=daemon_environment(),
            start_new_session=True,
        ).stdout
    finally:
        os.close(log)
