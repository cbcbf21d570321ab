"""What the rows about sending share: two hosts, idle agents, and the command as a user has it."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from unittest.mock import patch

from host_agent.agents.terminal.status import QUIET
from host_agent.base.client import Client
from host_agent.base.home import Home
from tests.support.hosts import Host
from tests.support.servers import PATIENCE, Relay, program

ROOT = Path(__file__).resolve().parents[3]
SMALL = 256


def text_of(size):
    """Never seen before, so that it can be looked for."""
    return os.urandom(size // 2).hex()


@contextmanager
def installed(folder):
    """The `bin` of a new environment with Longwire's wheel in it, from which hosts and relays then run."""
    environment = folder / "installed"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    pip = [program("uv"), "pip", "install", "--quiet", "--python", environment / "bin/python"]
    subprocess.run([*pip, "--reinstall-package", "longwire", "--compile-bytecode", ROOT], check=True)
    with patch.dict(os.environ, TEST_BIN=str(environment / "bin")):
        yield environment / "bin"


def run(command, env):
    """Its output. `subprocess.run` would add its own half millisecond to every timing."""
    readable, writable = os.pipe()
    words = [str(word) for word in command]
    pid = os.posix_spawn(words[0], words, env, file_actions=[(os.POSIX_SPAWN_DUP2, writable, 1)])
    os.close(writable)
    with open(readable, "rb") as pipe:
        output = pipe.read()
    assert os.waitpid(pid, 0)[1] == 0, output
    return output


@contextmanager
def two_hosts(folder, between=None):
    """On a relay with its own Redis, all as durable as we ship them."""
    with ExitStack() as stack:
        args = ("--public-url", between.url) if between else ()
        relay = stack.enter_context(Relay(folder / "relay", args=args))
        if between:
            between.upstream = relay.listen
        laptop, gpu = (stack.enter_context(closing(Host(folder, name))) for name in ("laptop", "gpu"))
        gpu.enroll(laptop.enroll(relay.invite()).invite())
        yield laptop, gpu


class Receiver:
    """A generic agent, which notes the time when it reads an Enter."""

    def __init__(self, sender, host, name):
        self.name = name
        self._home = Home(str(sender.home))
        self._log = host.start(name).log
        self._log.touch()
        self._read = 0
        self.idle_at = 0.0
        sender.agent(name)

    def time(self, send, text):
        """Milliseconds from the start of `send` until the agent has `text` as a turn. `send` gives an id."""
        time.sleep(max(0, self.idle_at - time.time()))
        began, id = send()
        with closing(Client(self._home)) as client:
            client.request("message", {"id": id, "until": "delivered", "timeout": PATIENCE})
            assert client.answer()["result"]["status"] == "delivered"
        self.idle_at = time.time() + 1.2 * QUIET
        prompt = self._new_prompt()
        self.heard = prompt["text"]
        assert text[:SMALL] in self.heard and prompt["time"] > began
        return (prompt["time"] - began) * 1000

    def time_from_socket(self, text):
        """The clock starts before the request is written to the sending daemon."""
        body = text.encode()

        def send():
            with closing(Client(self._home)) as client:
                began = time.time()
                client.request("send", {"target": self.name, "until": "delivered"}, body)
                return began, client.answer()["result"]["id"]

        return self.time(send, text)

    def _new_prompt(self):
        with self._log.open("rb") as log:
            log.seek(self._read)
            while not (line := log.readline()).endswith(b"\n"):  # it has read the Enter, and is writing
                log.seek(self._read)
                time.sleep(0.001)
            self._read = log.tell()
            assert not log.read(), "it was typed twice"
        return json.loads(line)


def receivers(sender, host, count):
    """Idle agents, for ever. Each works for a moment after a prompt, so they come in waves."""
    agents = [Receiver(sender, host, f"worker{number}") for number in range(count)]
    while True:
        yield from agents
        time.sleep(max(0, agents[-1].idle_at - time.time()))
