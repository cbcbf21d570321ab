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
from tests.support.projects import toml
from tests.support.scripted_agent import BOX_KIND
from tests.support.servers import PATIENCE, is_alive, program, wait_for_fields, wait_until

SCRIPTED_AGENT = str(Path(__file__).with_name("scripted_agent.py"))
_DAEMON = "import sys\nfrom host_agent.daemon.__main__ import main\nsys.exit(main(sys.argv[1], True))"
_OWN_CLOCK = """
import pathlib, time
shift, true_time = pathlib.Path({path!r}), time.time_ns
time.time_ns = lambda: true_time() + int(shift.read_text())
time.time = lambda: time.time_ns() / 1e9
"""


class Host:
    """`prefix` goes before every command, to enter a network namespace."""

    def __init__(self, folder, name, prefix=(), env=None):
        self.name = name
        self.folder = Path(folder) / name
        self.home = self.folder / "longwire"
        self.work = self.folder / "work"
        self.work.mkdir(parents=True)
        self.prefix = list(prefix)
        self.peer = None  # another host of its account, which `start` waits for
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
        return self._introduce(agent)

    def start_boxed(self, name, *agent_options, kind=BOX_KIND):
        """A scripted agent of a kind that the person has added, whose status comes from its screen."""
        self.write_settings(f"kinds.boxed = {toml(kind)}")
        agent = ScriptedAgent(self, name)
        agent.card = self.json(
            "start", name, "--kind", "boxed", "--", *agent.command, "--box", *agent_options
        )
        return self._introduce(agent)

    def _introduce(self, agent):
        """`start` returns without waiting for other hosts to hear of the agent."""

        def is_known():
            is_in_touch = all(ask(host, "status")["relay"] == "connected" for host in (self, self.peer))
            return not is_in_touch or any(each["id"] == agent.card["id"] for each in ask(self.peer, "list"))

        if self.peer:
            with suppress(NotRunning):
                wait_until(is_known, f"{self.peer.name} to list {agent.name}")
        return agent

    def agent(self, name, /, **fields):
        """The agent, once this host lists it with these values."""
        return wait_for_fields(
            lambda: next((each for each in self.look("list") if each["name"] == name), None), fields
        )

    def message(self, message):
        return self.look("message", id=message["id"])

    def wait_for(self, message, **fields):
        """The message, once it has these values."""
        return wait_for_fields(lambda: self.message(message), fields)

    def wait_for_relay(self, state):
        wait_until(lambda: self.look("status")["relay"] == state, f"{self.name}'s relay to be {state}")

    def write_settings(self, text):
        self.home.mkdir(exist_ok=True)
        _replace(self.home / "config.toml", text)

    def restart_with(self, patch):
        """A daemon that runs this Python first."""
        self.stop_daemon()
        command = [sys.executable, "-I", "-c", f"{patch}\n{_DAEMON}", self.home]
        assert not subprocess.run(command, env=self.env, stdout=subprocess.PIPE, check=True).stdout

    def restart_with_clock(self, seconds_ahead):
        """After this, `set_clock` moves the daemon's time of day."""
        self.stop_daemon()
        self.set_clock(seconds_ahead)
        self.restart_with(_OWN_CLOCK.format(path=str(self.folder / "clock")))

    def set_clock(self, seconds_ahead):
        _replace(self.folder / "clock", str(int(seconds_ahead * 10**9)))

    def stop_daemon(self):
        with suppress(NotRunning):
            self._end_daemon(signal.SIGTERM)

    def kill_daemon(self):
        self._end_daemon(signal.SIGKILL)

    def _end_daemon(self, how):
        daemon = psutil.Process(ask(self, "status")["pid"])
        daemon.send_signal(how)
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
        if self.run("down", "--agents").returncode:  # a daemon that finds its home behind starts again
            self.run("down", "--agents")
        assert "Traceback" not in self.log, self.log


def _replace(path, text):
    """A running daemon never reads half of it."""
    (new := path.with_suffix(".new")).write_text(text)
    new.replace(path)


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

    @property
    def token(self):
        return self.identity["LONGWIRE_TOKEN"]

    def report(self, status):
        """It holds until the next one. Output would not: 200 ms without a core make a generic agent idle."""
        ask(self.host, "report", status=status, as_agent=self.token)
        return self

    def json(self, *words, **options):
        return self.host.json(*words, env=self.identity, **options)

    def refusal(self, *words, **options):
        return self.host.refusal(*words, env=self.identity, **options)
