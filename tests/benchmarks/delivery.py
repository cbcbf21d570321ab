"""How long a message takes from one host's daemon to an idle agent on another, through a real relay.

Run it with `scripts/benchmark`. The clock starts before the request is written to the daemon's socket, and
stops when the agent has read its Enter.
"""

import json
import os
import platform
import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from host_agent.base.client import Client
from host_agent.base.home import Home
from shared.limits import MAX_BODY
from tests.support.hosts import Host
from tests.support.servers import Relay


def time_delivery(sender, agent, body):
    """Milliseconds. The wait returns once the agent is idle again, ready for the next."""
    client = Client(Home(str(sender.home)))
    started = time.time()
    client.request("send", {"target": agent.name, "wait": True}, body)
    assert client.answer()["result"]["status"] == "delivered"
    client.close()
    taken = json.loads(agent.log.read_text().splitlines()[-1])["time"]
    assert taken > started
    return (taken - started) * 1000


def report(name, times):
    middle, worst = statistics.median(times), max(times)
    print(f"{name:10} {len(times):4} messages   median {middle:8.1f} ms   worst {worst:8.1f} ms")


def main():
    os.environ.pop("LONGWIRE_TOKEN", None)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        relay = stack.enter_context(Relay(folder / "relay"))
        laptop, gpu = Host(folder, "laptop"), Host(folder, "gpu")
        stack.callback(laptop.close)
        stack.callback(gpu.close)
        gpu.enroll(laptop.enroll(relay.invite()).invite())
        agent = gpu.start("worker")
        print(f"{platform.system()}, {os.cpu_count()} cores, Python {platform.python_version()}")
        report(
            "256 bytes", [time_delivery(laptop, agent, os.urandom(128).hex().encode()) for _ in range(100)]
        )
        report(
            "16 MiB",
            [time_delivery(laptop, agent, os.urandom(MAX_BODY // 2).hex().encode()) for _ in range(5)],
        )


if __name__ == "__main__":
    main()
