"""What 100 idle agents cost their host, beside the least that Python needs to hold a terminal.

Memory is private memory (USS). The agents' own programs are not counted.
"""

import subprocess
import sys
import time
from contextlib import ExitStack, closing
from statistics import mean

import psutil

from shared.limits import MIB, SCROLLBACK_LINES
from tests.benchmarks.measuring import Result, under
from tests.benchmarks.rows._terminals import ask, log_lines
from tests.support.hosts import Host
from tests.support.servers import Relay, wait_until

AGENTS = 100
AGENT = 'echo ready; read line; cat "$0"; echo THE-END; exec cat'
BARE_HOLDER = """
import os, select
pid, terminal = os.forkpty()
if not pid:
    os.execvp("cat", ["cat"])
os.write(1, b"ready")
while 0 not in select.select([0, terminal], [], [])[0]:
    os.read(terminal, 65536)
"""
SETTLING = 6  # until a daemon has packed the screens that fell quiet
WATCHED = 60  # long enough for everything that the daemon does by the clock


def measure(folder, quick):
    (log := folder / "log").write_text("\n".join(log_lines(2 * SCROLLBACK_LINES)) + "\n")
    names = [f"agent{number}" for number in range(AGENTS)]
    with ExitStack() as stack:
        relay = stack.enter_context(Relay(folder / "relay"))
        host = stack.enter_context(closing(Host(folder, "laptop"))).enroll(relay.invite())
        daemon = psutil.Process(host.json("status")["pid"])
        empty = private(daemon)
        bare = [start_bare_holder(stack) for _ in range(10)]
        for name in names:
            order = {"name": name, "kind": "generic", "args": ["sh", "-c", AGENT, str(log)]}
            ask(host, "start", order, cwd=str(host.work), env=host.env)
        holders = [psutil.Process(ask(host, "explain", {"target": name})["pid"]).parent() for name in names]
        assert len(set(holders)) == AGENTS

        def memory(what):
            wait_until(lambda: all(each["status"] == "idle" for each in ask(host, "list", {})), "quiet")
            holder, share = mean(map(private, holders)), private(daemon) / AGENTS
            return Result(
                f"memory for each of {AGENTS} idle agents, {what}",
                *(holder + share, "MiB", "a bare PTY holder", mean(map(private, bare)), under(6, "MiB")),
                f"its holder {holder:.2f} MiB, and {share:.2f} MiB as its share of the whole daemon, "
                f"which had {empty:.0f} MiB with no agent",
            )

        yield memory("just started")
        for name in names:
            ask(host, "keys", {"target": name, "keys": ["enter"]})
            look = {"target": name, "lines": 1}
            wait_until(lambda look=look: ask(host, "read", look)["text"] == "THE-END", "its log")
        time.sleep(SETTLING)
        groups, seconds = ([daemon, *holders], bare), 5 if quick else WATCHED
        before = [cpu_seconds(group) for group in groups]
        time.sleep(seconds)
        ours, theirs = (100 * (cpu_seconds(g) - was) / seconds for g, was in zip(groups, before, strict=True))
        yield memory(f"with a full scrollback of {SCROLLBACK_LINES} lines")
    unit = "% of a core"
    yield Result("CPU of their holders and the daemon", ours, unit, "bare holders", theirs, under(1, unit))


def start_bare_holder(stack):
    command = [sys.executable, "-I", "-S", "-c", BARE_HOLDER]
    process = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
    assert process.stdout.read(5) == b"ready"
    return psutil.Process(process.pid)


def private(process):
    return process.memory_full_info().uss / MIB


def cpu_seconds(processes):
    return sum(sum(process.cpu_times()[:2]) for process in processes)
