"""Hosts as a user has them: a home folder, and the installed `longwire` command."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from host_agent.base.client import NotRunning
from shared.errors import LongwireError
from tests.support.direct import ask
from tests.support.servers import PATIENCE, is_alive, program, wait_until

SCRIPTED_AGENT = str(Path(__file__).with_name("scripted_agent.py"))


class Host:
    """`prefix` goes before every command, to enter a network namespace."""

    def __init__(self, folder, name, prefix=(), env=None):
        self.name = name
        self.folder = Path(folder) / name
        self.home = self.folder / "longwire"
        self.work = self.folder / "work"
        self.work.mkdir(parents=True)
        self.prefix = list(prefix)
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.folder),
            "SHELL": "/bin/sh",
            "LANG": "C.UTF-8",
            "LONGWIRE_HOME": str(self.home),
        } | (env or {})

    def command(self, *words):
        return [*self.prefix, program("longwire"), *map(str, words)]

    def spawn(self, *words, env=None, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        options = pipes | {"cwd": self.work, "start_new_session": True} | options
        return subprocess.Popen(self.command(*words), env=self.env | (env or {}), **options)

    def run(self, *words, input=b"", env=None, **options):
        """Standard output and error are bytes. No command may ever show a traceback."""
        with self.spawn(*words, env=env, stdin=subprocess.PIPE, **options) as process:
            try:
                out, err = process.communicate(input, timeout=2 * PATIENCE)
            finally:
                process.kill()
        assert b"Traceback" not in err, err.decode()
        return subprocess.CompletedProcess(words, process.returncode, out, err)

    def json(self, command, *words, exit=0, **options):
        done = self.run("--json", command, *words, **options)
        assert done.returncode == exit, f"{done.stdout[:2000].decode()}{done.stderr.decode()}\n{self.log}"
        return json.loads(done.stdout)

    def refusal(self, *words, exit=1, **options):
        """The `error` object of a command that must fail."""
        return self.json(*words, exit=exit, **options)["error"]

    def look(self, operation, **args):
        """What a reading command gives, straight from the socket: tests look often, and a process is dear."""
        try:
            return ask(self, operation, **args)
        except (NotRunning, LongwireError):
            # The command starts a daemon, or fails the test with its words and the log.
            return self.json(*operation.split("_"), *args.values())

    def enroll(self, token, *words):
        self.json("enroll", token, "--name", self.name, "--yes", *words)
        return self

    def invite(self, *words):
        return self.json("invite", *words)["token"]

    def start(self, name, *agent_options, flags=()):
        """A scripted generic agent. See scripted_agent.py for its options."""
        agent = ScriptedAgent(self, name)
        agent.card = self.json(
            "start", name, "--kind", "generic", *flags, "--", *agent.command, *agent_options
        )
        return agent

    def agent(self, name):
        return next(agent for agent in self.look("list") if agent["name"] == name)

    def message(self, message):
        return self.look("message", id=message["id"])

    def wait_for(self, message, **fields):
        """The message, once it has these values."""

        def current():
            found = self.message(message)
            return found if fields.items() <= found.items() else None

        return wait_until(current, f"message {message['id']} on {self.name} to have {fields}")

    def wait_for_relay(self, state):
        wait_until(lambda: self.look("status")["relay"] == state, f"{self.name}'s relay to be {state}")

    def write_settings(self, text):
        self.home.mkdir(exist_ok=True)
        (self.home / "config.toml").write_text(text)

    def kill_daemon(self):
        daemon = psutil.Process(self.look("status")["pid"])
        daemon.send_signal(signal.SIGKILL)
        wait_until(lambda: not is_alive(daemon), "the daemon to die")
        # Its socket accepts connections until its last thread has gone too.
        with suppress(psutil.NoSuchProcess):
            wait_until(lambda: daemon.num_threads() <= 1, "its threads to end")

    @property
    def log(self):
        path = self.home / "daemon.log"
        return path.read_text() if path.exists() else ""

    def close(self):
        """Ends the daemon and its agents, and fails if the daemon met a fault of its own."""
        with suppress(FileNotFoundError, NotADirectoryError):
            (self.home / "config.toml").unlink()  # a broken one would keep a daemon from starting
        self.run("down", "--agents")
        assert "Traceback" not in self.log, self.log


class ScriptedAgent:
    def __init__(self, host, name):
        self.host = host
        self.name = name
        self.card = None
        self.log = host.folder / f"{name}.prompts"
        self.command = [sys.executable, "-I", SCRIPTED_AGENT, "--log", str(self.log)]

    @property
    def prompts(self):
        lines = self.log.read_text().split("\n")[:-1] if self.log.exists() else []
        return [json.loads(line)["text"] for line in lines]

    @property
    def heard(self):
        return "\n".join(self.prompts)

    @property
    def events(self):
        path = Path(f"{self.log}.events")
        return (
            [json.loads(line)["event"] for line in path.read_text().split("\n")[:-1]] if path.exists() else []
        )

    def wait_to_hear(self, text):
        """The first prompt that has `text`."""
        return wait_until(lambda: next((each for each in self.prompts if text in each), None), f"{text!r}")

    @property
    def identity(self):
        """The environment in which a command is this agent's."""
        pid = self.host.look("explain", target=self.card["id"])["pid"]
        return {name: value for name, value in psutil.Process(pid).environ().items() if "LONGWIRE_" in name}

    def json(self, *words, **options):
        return self.host.json(*words, env=self.identity, **options)

    def refusal(self, *words, **options):
        return self.host.refusal(*words, env=self.identity, **options)
