"""Starting the daemon on demand, once, however many commands race to do it."""

import fcntl
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress

from host_agent.base.agent_variables import AGENT_MARKS
from host_agent.base.client import Client, NotRunning
from host_agent.base.home import Home
from host_agent.base.service import Service, service_of
from shared.errors import LongwireError

PATIENCE = 30.0  # seconds, for a daemon that someone else starts


def daemon_command(home: Home) -> list[str]:
    return [sys.executable, "-I", "-m", "host_agent.daemon", home.root]


def daemon_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in AGENT_MARKS}


@contextmanager
def starting_alone(home: Home) -> Iterator[None]:
    """Commands that find no daemon wait meanwhile."""
    home.create()
    with open(os.path.join(home.sockets, "start.lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def start_and_connect(home: Home) -> Client:
    with starting_alone(home):
        with suppress(NotRunning):
            return Client(home)
        start_daemon(home, daemon_environment())
        with suppress(NotRunning):
            return Client(home)
    raise LongwireError("daemon_gone", "The daemon didn't start. `longwire logs` says why.")


def start_daemon(home: Home, env: dict[str, str]) -> None:
    """Through the service if there is one, so that agents don't belong to the caller's login."""
    service = service_of(home)
    if service.runs_this_installation and start_service(home, service):
        return
    said = _start(home, env)
    if said.startswith(b'{"error"') and not is_listening(home):
        raise LongwireError(**json.loads(said)["error"])


def start_service(home: Home, service: Service) -> bool:
    """Whether its daemon listens."""
    give_up = time.monotonic() + PATIENCE
    with suppress(LongwireError):
        service.start()
        while not is_listening(home) and time.monotonic() < give_up and service.is_running():
            time.sleep(0.1)
    return is_listening(home)


def is_listening(home: Home) -> bool:
    """A daemon that was killed leaves its socket's file."""
    try:
        Client(home).close()
    except NotRunning:
        return False
    return True


def stop_daemon(home: Home) -> bool:
    """Whether one ran."""
    try:
        client = Client(home)
    except NotRunning:
        return False
    with closing(client):
        client.request("down", {})
        wait_until_gone(client.answer()["result"]["pid"])
    return True


def wait_until_gone(pid: int, unless: Callable[[], bool] = lambda: False) -> bool:
    """Whether it has gone."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        daemon = psutil.Process(pid)
        while daemon.status() != psutil.STATUS_ZOMBIE:
            if unless():
                return False
            time.sleep(0.01)
    return True


def _start(home: Home, env: dict[str, str]) -> bytes:
    """The daemon closes its standard output when it listens, or writes there why it can't."""
    log = os.open(home.log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    try:
        return subprocess.run(
            [*daemon_command(home), "--detach"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            cwd="/",
            env=env,
            start_new_session=True,
        ).stdout
    finally:
        os.close(log)
