"""One host: its line, its disk, its clock, its daemon and its agents."""

import fcntl
import json
import os
import select
import shutil
import signal
import struct
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import psutil

from host_agent.base.client import Client, NotRunning
from host_agent.base.home import Home
from shared.errors import LongwireError
from tests.campaign.stage.network import run
from tests.support.hosts import Host
from tests.support.scripted_agent import BOX_KIND
from tests.support.servers import PATIENCE, is_alive, wait_until

ROOT = Path(__file__).parents[3]


class NoAnswer(Exception):
    """The daemon is away, or went away. The request may have taken effect."""


class Machine(Host):
    def __init__(self, folder, name, line, env=None):
        super().__init__(folder, name, line.prefix, env)
        self.line = line
        self.agents = [Agent(self, f"{name}-{kind}", kind) for kind in ("boxed", "generic")]
        self.daemon = None
        self.refused_writes = 0
        self.senders = []  # a lock for each, which it holds while it sends
        self._home = Home(str(self.home))
        self._clock = self.folder / "clock"
        self._clock.write_bytes(bytes(8))
        self.home.mkdir()
        run("mount", "-t", "tmpfs", "-o", "size=512m,mode=700", "campaign", self.home)
        # The agents talk far more than a person would let them.
        self.write_settings(f"runaway.max_steps = 1000000\nkinds.boxed = {_toml(BOX_KIND)}\n")

    @property
    def log(self):
        """Kept off the disk that gets full."""
        return (self.folder / "daemon.log").read_text(errors="replace")

    @contextmanager
    def calling(self, operation, text=b"", token=None, **args):
        """The client, and the daemon's answer."""
        try:
            with closing(Client(self._home)) as client:
                client.request(operation, args, text, token=token)
                if not select.select([client], [], [], 2 * PATIENCE)[0]:
                    raise TimeoutError(f"{self.name}'s daemon never answered `{operation}`")
                yield client, client.answer()
        except NotRunning:
            raise NoAnswer from None
        except LongwireError as error:
            self.refused_writes += error.code == "storage_failed"
            if error.code in ("daemon_gone", "daemon_frozen", "internal"):
                raise NoAnswer from None
            raise

    def call(self, operation, text=b"", token=None, **args):
        with self.calling(operation, text, token, **args) as (_, answer):
            return answer["result"]

    def ask(self, operation, **args):
        """None if it can't answer now."""
        with suppress(NoAnswer, LongwireError):
            return self.call(operation, **args)
        return None

    def start_daemon(self):
        """Again and again, because it may refuse to start on a full disk."""

        def is_up():
            if self.daemon is None or self.daemon.poll() is not None:
                # Or `disk_full` would wait for a refusal from a daemon that waits for it to end.
                self.refused_writes += self.daemon is not None and self.daemon.returncode == 1
                command = [sys.executable, "-m", "tests.campaign.stage.daemon", self._clock, self.home]
                with (self.folder / "daemon.log").open("a") as log:
                    self.daemon = subprocess.Popen(
                        [*self.prefix, *command],
                        cwd=ROOT,
                        env=self.env,
                        stdin=subprocess.DEVNULL,
                        stderr=log,
                        start_new_session=True,
                    )
            return self.ask("status")

        wait_until(is_up, f"{self.name}'s daemon to start")

    def kill_daemon(self):
        self.daemon.kill()
        self.daemon.wait()

    def set_clock(self, seconds_off):
        with self._clock.open("r+b") as clock:
            clock.write(struct.pack("q", int(seconds_off * 1e9)))

    @contextmanager
    def full_disk(self):
        filler = self.home / "filler"
        try:
            with filler.open("wb", buffering=0) as file, suppress(OSError):
                os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(self.home).free - 2**24)
                file.seek(0, os.SEEK_END)
                while True:
                    file.write(bytes(2**16))
            yield
        finally:
            filler.unlink()

    def copy_disk_to(self, folder):
        """As a snapshot would. Pids and sockets mean nothing on another machine, so they are left out."""
        self.daemon.send_signal(signal.SIGSTOP)
        try:
            passing = shutil.ignore_patterns("run", "process", "filler", "*-shm")
            shutil.copytree(self.home, folder, ignore=passing, dirs_exist_ok=True)
        finally:
            self.daemon.send_signal(signal.SIGCONT)

    def go_back_to(self, disk):
        """Long bodies' files stay, since the campaign may have yet to read them."""
        self.kill_daemon()
        for agent in self.agents:
            agent.kill(agent.process)
            with suppress(psutil.NoSuchProcess):
                agent.holder.kill()
        for path in (*self.home.glob("longwire.db*"), *self.home.glob("agents/*/*")):
            if path.is_file():
                path.unlink()
        shutil.copytree(disk, self.home, dirs_exist_ok=True)

    @contextmanager
    def nobody_sending(self):
        with ExitStack() as stack:
            for lock in self.senders:
                stack.enter_context(lock)
            yield


class Agent:
    def __init__(self, machine, name, kind):
        self.machine, self.name, self.kind = machine, name, kind
        self.party = f"{name}@{machine.name}"
        self.log = machine.folder / name
        self.token = self.process = self.holder = None

    def start(self):
        program = [sys.executable, "-m", "tests.campaign.stage.agent", "--log", self.name]
        options = ("--kind", self.kind, "--env", f"PYTHONPATH={ROOT}")
        self.machine.json("start", self.name, *options, "--", *program, *["--box"] * (self.kind == "boxed"))
        wait_until(self._find_processes, f"{self.name} to run")
        self.token = self.process.environ()["LONGWIRE_TOKEN"]

    def resume(self):
        def is_back():
            time.sleep(0.1)
            self.machine.ask("resume", target=self.name)
            return self._find_processes()

        wait_until(is_back, f"{self.name} to be resumed")

    def kill(self, victim):
        with open(f"{self.log}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            victim.kill()
            self.wait_until_dead()

    def wait_until_dead(self):
        wait_until(lambda: not is_alive(self.process), f"{self.name} to die")

    def _find_processes(self):
        if pid := (self.machine.ask("explain", target=self.name) or {}).get("pid"):
            with suppress(psutil.NoSuchProcess):
                self.process = psutil.Process(pid)
                self.holder = self.process.parent()
                return is_alive(self.process)
        return False


def _toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_toml(item)}" for key, item in value.items()) + "}"
    return f"[{', '.join(map(_toml, value))}]" if isinstance(value, list) else json.dumps(value)
