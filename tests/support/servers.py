"""Real Redis servers and relays as processes, for tests. Both start on `with`, and stop at its end."""

import itertools
import json
import os
import select
import shutil
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from contextlib import suppress
from pathlib import Path

import psutil
import redis

from relay.tickets import TicketIssuer
from shared.errors import LongwireError
from shared.tokens import format_token

PATIENCE = 60
# The names under which scripts/test installs them. TEST_REDIS picks one for every test.
REDIS_VERSIONS = ("redis-7.0", "redis-8", "valkey-9")
# With these arguments SUBSCRIBE succeeds and does nothing, so Redis loses every wake-up.
DEAF = ("--rename-command", "SUBSCRIBE", "", "--rename-command", "ECHO", "SUBSCRIBE")
_PORTS = range(12_000, 32_000, 500)
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def program(name) -> str:
    """A program from TEST_BIN, this Python's environment or PATH. A missing one fails the test."""
    folders = (os.environ.get("TEST_BIN"), os.path.dirname(sys.executable), os.environ["PATH"])
    found = shutil.which(name, path=os.pathsep.join(filter(None, folders)))
    assert found, f"{name} is not installed. scripts/test installs it."
    return found


def redis_program(usual="redis-server") -> str:
    return program(os.environ.get("TEST_REDIS") or usual)


def _own_ports():
    """A block below those that the kernel hands out. Holding its first, for UDP, keeps other runs away."""
    with socket.socket(type=socket.SOCK_DGRAM) as claim:
        for first in range(_PORTS.start, _PORTS.stop, _PORTS.step):
            try:
                claim.bind(("127.0.0.1", first))
            except OSError:
                continue
            yield from itertools.cycle(range(first + 1, first + _PORTS.step))


_ports = _own_ports()


def free_port() -> int:
    """Nothing else takes it, before a server binds it or while that server is stopped."""
    for port in itertools.islice(_ports, _PORTS.step):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise AssertionError(f"no port is free in {_PORTS}")


def wait_until(condition, what):
    """It asks less often as time goes on: a condition that runs a command would take a whole core."""
    began = time.monotonic()
    while not (result := condition()):
        waited = time.monotonic() - began
        assert waited < PATIENCE, f"gave up waiting for {what}"
        time.sleep(min(0.02 + waited / 4, 0.5))
    return result


def becomes(look, expected):
    """Wait until `look` gives that. A refusal counts as not yet, and a failure shows what it gave last."""
    seen = None

    def has_become():
        nonlocal seen
        try:
            seen = look()
        except LongwireError as error:
            seen = error
        return seen == expected

    try:
        wait_until(has_become, repr(expected))
    except AssertionError as error:
        error.add_note(f"last seen: {seen!r}")
        raise


def wait_for_fields(look, fields):
    """What `look` gives, once it gives something that has these values."""
    found = None

    def values():
        nonlocal found
        found = look()
        return found and {name: found[name] for name in fields}

    becomes(values, fields)
    return found


def relay_environment(**more) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith("LONGWIRE_")} | more


class Server:
    """A process that writes to `log_path`, and can be started again."""

    def __init__(self, folder, name):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.log_path = self.folder / f"{name}.log"
        self.process = None

    def __enter__(self):
        try:
            return self if self.running else self.start()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *_):
        self.stop()

    @property
    def running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    @property
    def log(self) -> str:
        """All that it has logged, over every start."""
        return self.log_path.read_text(errors="replace")

    def stop(self):
        self._end(subprocess.Popen.terminate)

    def kill(self):
        self._end(subprocess.Popen.kill)

    def _spawn(self, command, **options):
        assert not self.running
        with self.log_path.open("a") as log:
            options = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log} | options
            self.process = subprocess.Popen([str(word) for word in command], **options)

    def _end(self, signal):
        if not self.running:
            return
        children = psutil.Process(self.process.pid).children(recursive=True)
        signal(self.process)
        try:
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()
        wait_until(lambda: not any(map(is_alive, children)), "its children to end")


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class RedisServer(Server):
    """Durable, as we ship it, unless `extra_args` say otherwise. Its files are in `data`."""

    def __init__(self, folder, *extra_args):
        super().__init__(folder, "redis")
        self.data = self.folder / "redis-data"
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.extra_args = extra_args

    def start(self):
        self.data.mkdir(exist_ok=True)
        durable = ("--appendonly", "yes", "--appendfsync", "always", "--save", "")
        where = ("--bind", "127.0.0.1", "--port", self.port, "--dir", self.data)
        self._spawn([redis_program(), *where, *durable, *self.extra_args])
        wait_until(self._answers, "Redis")
        return self

    def command(self, *words):
        with redis.Redis(host="127.0.0.1", port=self.port, protocol=2, retry=None) as client:
            return client.execute_command(*words)

    def _answers(self):
        assert self.running, self.log
        try:
            with socket.create_connection(("127.0.0.1", self.port)) as connection:
                connection.sendall(b"PING\r\n")
                return connection.recv(100).startswith((b"+PONG", b"-NOAUTH"))
        except OSError:
            return False


class Relay(Server):
    """The installed `longwire-relay serve`. Without `redis_url` it runs its private Redis under `data`."""

    def __init__(self, folder, redis_url=None, listen=None, args=(), env=None):
        super().__init__(folder, "relay")
        self.data = self.folder / "relay-data"
        self.listen = listen or f"127.0.0.1:{free_port()}"
        self.args = args
        self.url = None
        self._env = relay_environment(**(env or {}))
        self._storage = ["--data", str(self.data), *(["--redis", redis_url] if redis_url else [])]

    def start(self):
        """After the first time, on the same port again."""
        command = [program("longwire-relay"), "serve", "--json", "--listen", self.listen]
        self._spawn([*command, *self._storage, *self.args], stdout=subprocess.PIPE, env=self._env)
        with self.process.stdout as output:
            assert select.select([output], [], [], PATIENCE)[0], self.log
            announced = json.loads(output.readline() or "{}")
        assert "url" in announced, f"{announced}\n{self.log}"
        self.announced = announced
        self.listen, self.url = announced["listen"], announced["url"]
        return self

    def invite(self, *args) -> str:
        return self.run("invite", *args).strip()

    def quick_invite(self) -> str:
        """What `invite` prints, made in this process, since every test of hosts begins with one."""
        authority = TicketIssuer((self.data / "secret").read_text().strip())
        return format_token(authority.issue(self.url, int(time.time() + 3600) * 1000))

    def run(self, command, *args) -> str:
        """The output of another of the operator's commands, on this relay's storage."""
        words = [program("longwire-relay"), command, *self._storage, *args]
        done = subprocess.run(words, env=self._env, capture_output=True, text=True, timeout=PATIENCE)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def get(self, path) -> tuple[int, str]:
        try:
            with _DIRECT.open(f"http://{self.listen}{path}", timeout=PATIENCE) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            with error:
                return error.code, error.read().decode()

    def wait_until_ready(self):
        wait_until(lambda: self.get("/readyz")[0] == 200, "the relay to reach Redis")
