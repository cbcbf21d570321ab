"""Commands on a host with 1,000,000 stored messages and 1,000 agents, beside one with a tenth of each."""

import json
import time
from contextlib import ExitStack, closing
from functools import partial

from tests.benchmarks.measuring import Result, at_most, medians, milliseconds
from tests.benchmarks.rows._past import fill
from tests.benchmarks.rows._sending import SMALL, run, text_of
from tests.benchmarks.rows._terminals import ask
from tests.support.hosts import Host

AGENTS, MESSAGES = 1000, 1_000_000
# `agent0` leads the others, so its messages grow with the history. Those of `agent7` do not.
READINGS = [
    ("list", {}),
    ("messages", {}),
    ("messages", {"last": 20}),
    ("messages", {"agent": "agent7"}),
    ("messages", {"agent": "agent0", "last": 20}),
    ("messages", {"agent": "agent7", "status": "delivered", "last": 20}),
    ("messages", {"agent": "agent0", "status": "queued"}),
    ("messages", {"status": "not_delivered", "last": 20}),
]
BESIDE = "a tenth of the messages and agents"


def measure(folder, quick):
    rounds, messages = (3, MESSAGES // 5) if quick else (9, MESSAGES)
    with ExitStack() as stack:
        hosts = [stack.enter_context(closing(Host(folder, name))) for name in ("large", "small")]
        for host, share in zip(hosts, (1, 10), strict=True):
            host.write_settings("[history]\nmax_mib = 8192\n")
            host.json("up")
            host.run("down")
            fill(host, AGENTS // share, messages // share)
            host.json("up")  # makes the agents' folders
            host.run("down")
        large, small = (milliseconds(partial(host.json, "up")) for host in hosts)
        yield Result(f"the daemon's start, with {messages:,} messages", large, "ms", BESIDE, small)

        for operation, args in READINGS:
            words = [operation, *(word for name, value in args.items() for word in (f"--{name}", value))]
            counts = [len(json.loads(run(host.command(*words, "--json"), host.env))) for host in hosts]
            assert min(counts) >= args.get("last", 0 if "status" in args else AGENTS // 10)
            growth = counts[0] / max(counts[1], 1)
            commands = (partial(time_command, host, words) for host in hosts)
            calls = (partial(milliseconds, partial(ask, host, operation, args)) for host in hosts)
            times = medians(rounds if counts[0] <= 5000 else 2, *commands, *calls, warm_up=0)
            note = f"{counts[0]:,} and {counts[1]:,} rows; "
            yield result(" ".join(map(str, words)), times, max(1.5, round(growth, 1)), note)

        agents = {host: host.start("worker") for host in hosts}

        def send(host, from_socket):
            text = text_of(SMALL)
            if from_socket:
                taken = milliseconds(partial(ask, host, "send", {"target": "worker"}, text.encode()))
            else:
                taken = time_command(host, ["send", "worker", text])
            agents[host].wait_to_hear(text)
            time.sleep(0.02)
            return taken

        sends = (partial(send, host, from_socket) for from_socket in (False, True) for host in hosts)
        yield result("send", medians(2 * rounds, *sends, warm_up=1), 1.5)


def time_command(host, words):
    return milliseconds(partial(run, host.command(*words), host.env))


def result(command, times, most, note=""):
    note += f"at the daemon's socket: {times[2]:.2f} and {times[3]:.2f} ms"
    return Result(f"`longwire {command}`", times[0], "ms", BESIDE, times[1], at_most(most), note)
