"""From `send` to the model request of a real, idle Claude Code, beside hcom and a bare paste.

Three copies of the tests' own Claude Code talk to the mock model. All of it runs in a network namespace
that has only loopback, so neither they nor hcom's update check can reach anything else.
"""

import fcntl
import json
import os
import pty
import struct
import subprocess
import sys
import termios
import threading
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from queue import SimpleQueue

from tests.benchmarks.measuring import Result, Target, medians, within
from tests.benchmarks.rows._sending import ROOT, SMALL, installed, run, text_of
from tests.support import real_agents
from tests.support.hosts import Host
from tests.support.mock_model import MockModel, Say
from tests.support.servers import PATIENCE, program, wait_until

HCOM = "0.7.31"
PAUSE = 0.6  # before each message; so each agent has rested for longer than the 1.5 s that hcom asks


def measure(folder, quick):
    real_agents.install("claude")
    real_agents.install(real_agents.ADAPTERS["claude"])
    apart = ["unshare", "--fork", "--kill-child", "--net", "--pid", "--mount-proc"]
    apart += ["--map-root-user"] * (os.geteuid() != 0)
    init = ["sh", "-c", 'ip link set lo up && "$@"; exit $?', "sh"]  # every process ends with it
    with installed(folder) as programs:
        arguments = [folder, programs, install_hcom(), 4 if quick else 15]
        command = [*apart, *init, sys.executable, "-m", __name__, *map(str, arguments)]
        done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True)
    ours, hcom, bare = json.loads(done.stdout)
    what = "from `send` to the model request of an idle Claude Code on the same host"
    ahead = Target("ahead of it", lambda measured, baseline: measured < baseline)
    yield Result(what, ours, "ms", f"hcom {HCOM}", hcom, ahead)
    yield Result("the same", ours, "ms", "a bare paste and Enter", bare, within(60, "ms"))


def install_hcom():
    folder = ROOT / ".tools" / f"hcom-{HCOM}"
    if not (folder / "bin/hcom").exists():
        pip = [program("uv"), "pip", "install", "--quiet", "--python", sys.executable]
        subprocess.run([*pip, "--only-binary", ":all:", "--target", folder, f"hcom=={HCOM}"], check=True)
    return folder / "bin/hcom"


class Terminal:
    """A program on a PTY whose output is always read."""

    def __init__(self, command, env, cwd):
        self.output = bytearray()
        self._pid, self._master = pty.fork()
        if not self._pid:
            fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("HHHH", 40, 120, 0, 0))
            os.chdir(cwd)
            os.execvpe(command[0], command, env)
        threading.Thread(target=self._read, daemon=True).start()
        wait_until(lambda: "❯".encode() in self.output, f"the prompt of {command}")

    def type(self, text):
        os.write(self._master, text.encode())

    def _read(self):
        with suppress(OSError):
            while True:
                self.output += os.read(self._master, 65536)


def set_up(folder, name, model):
    host = Host(folder, name)
    host.env |= real_agents.prepare("claude", host.folder, host.work, model.url).env
    return host


def through_longwire(host, programs):
    host.json("start", "worker", "--kind", "claude")
    return lambda text: run([programs / "longwire", "send", "worker", text], host.env)


def through_hcom(host, hcom):
    """Its relay is off until one is set up."""
    (host.folder / "bin/hcom").symlink_to(hcom)
    checked = host.folder / ".hcom/.tmp/flags/update_check"  # while this is fresh, it starts no check
    checked.parent.mkdir(parents=True)
    checked.touch()
    Terminal(["hcom", "claude", "--run-here"], host.env, host.work)

    def listening():
        return [
            each
            for each in json.loads(run([hcom, "list", "--json"], host.env))
            if each["status"] == "listening"
        ]

    name = wait_until(listening, "hcom's agent to listen")[0]["name"]
    return lambda text: run([hcom, "send", "-b", f"@{name}", "--", text], host.env)


def by_hand(host):
    terminal = Terminal(["claude"], host.env, host.work)

    def paste(text):
        terminal.type(f"\x1b[200~{text}\x1b[201~")
        terminal.type("\r")

    return paste


def compare(folder, programs, hcom, rounds):
    requests = SimpleQueue()

    def answer(turn):
        requests.put((time.perf_counter(), turn))
        return Say("ok")

    def sampler(send):
        def sample():
            time.sleep(PAUSE)
            text, began = text_of(SMALL), time.perf_counter()
            send(text)
            while text not in (request := requests.get(timeout=PATIENCE))[1].seen:
                pass
            return (request[0] - began) * 1000

        return sample

    with ExitStack() as stack:
        model = stack.enter_context(MockModel())
        model.script = answer
        ways = (
            through_longwire(stack.enter_context(closing(set_up(folder, "longwire", model))), programs),
            through_hcom(set_up(folder, "hcom", model), hcom),
            by_hand(set_up(folder, "bare", model)),
        )
        return medians(rounds, *map(sampler, ways), warm_up=3)


if __name__ == "__main__":
    print(json.dumps(compare(*map(Path, sys.argv[1:4]), int(sys.argv[4]))))
