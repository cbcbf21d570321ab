"""What a call costs on the relay's shared connection, and what it would cost with the package's own clients.

Run it with `python -m tests.benchmarks.redis_client`. Each of 64 tasks runs one script after another, as
sessions do. The figure is this process's CPU time, so Redis's own work and its disk don't count. Most of it
goes to encoding arguments, so there is a small call, and one about as large as the relay's largest script.
"""

import asyncio
import os
import platform
import tempfile
import time

import redis.asyncio
import uvloop

from relay.store.redis_connection import RedisConnection
from tests.support.servers import RedisServer

TASKS, COMMANDS, ROUNDS = 64, 100, 3
SCRIPT = "return redis.call('SET', KEYS[1], ARGV[1])"
SMALL = (1, "key", bytes(256))
LARGE = (12, *(f"key:{number:040}" for number in range(12)), bytes(256), *range(14), *["a" * 32] * 10)


async def microseconds_each(call, arguments):
    sha = await call("SCRIPT", "LOAD", SCRIPT)

    async def session():
        for _ in range(COMMANDS):
            await call("EVALSHA", sha, *arguments)

    rounds = []
    for _ in range(ROUNDS):
        began = time.process_time()
        await asyncio.gather(*(session() for _ in range(TASKS)))
        rounds.append((time.process_time() - began) * 1e6 / (TASKS * COMMANDS))
    return min(rounds)


async def report(name, call):
    costs = [
        f"{await microseconds_each(call, it):.0f} µs with {len(it) - 1} arguments" for it in (SMALL, LARGE)
    ]
    print(f"{name}: {', '.join(costs)}")


async def compare(url):
    async with RedisConnection.opened(url) as connection:
        await report("the relay's shared connection", connection.call)
    for name, alone in (("a pool", False), ("one connection", True)):
        async with redis.asyncio.from_url(url, single_connection_client=alone) as client:
            await report(f"redis {redis.__version__}, client with {name}", client.execute_command)


if __name__ == "__main__":
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    with tempfile.TemporaryDirectory() as folder, RedisServer(folder, "--appendonly", "no") as server:
        uvloop.run(compare(server.url))
