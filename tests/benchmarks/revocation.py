"""How long a revoked host stays connected to another replica than the one that took the revocation.

Run it with `python -m tests.benchmarks.revocation`. The clock starts before the roster entry is sent, and
stops when the revoked host's connection has closed. For the second figure Redis accepts subscriptions
and keeps none, so every wake-up is lost.
"""

import asyncio
import os
import platform
import random
import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from shared import wire
from shared.roster import HostRevoked
from tests.relay.conftest import World
from tests.support.servers import DEAF, RedisServer, Relay

ROUNDS = 30


async def time_revocation(here, there):
    world = World()
    laptop, gpu = await world.account(here, "laptop", "gpu")
    await gpu.login(there.url)
    await asyncio.sleep(random.random())  # to any point between two of the relay's own checks
    entry = laptop.sign(HostRevoked, host=gpu.id)
    started = time.perf_counter()
    answer, reason = await asyncio.gather(laptop.append(entry), gpu.link.ended())
    taken = time.perf_counter() - started
    assert isinstance(answer, wire.Ok) and reason.code == "host_revoked"
    for host in world.hosts:
        await host.close()
    return taken * 1000


async def measure(name, folder, *redis_args):
    with ExitStack() as stack:
        store = stack.enter_context(RedisServer(folder, *redis_args))
        relays = [stack.enter_context(Relay(folder, store.url)) for _ in range(2)]
        times = [await time_revocation(*relays) for _ in range(ROUNDS)]
    middle, worst = statistics.median(times), max(times)
    print(f"{name:14} {ROUNDS} revocations   median {middle:7.1f} ms   worst {worst:7.1f} ms")


async def main():
    print(f"{platform.system()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    with tempfile.TemporaryDirectory() as folder:
        await measure("woken", Path(folder, "woken"))
        await measure("wake-up lost", Path(folder, "lost"), *DEAF)


if __name__ == "__main__":
    asyncio.run(main())
