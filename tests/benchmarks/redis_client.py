"""What a command costs the relay's own Redis client, and what it would cost with redis-py.

Run it with `python -m tests.benchmarks.redis_client`. Each of 64 tasks runs one script after another, as
sessions do. The figure is this process's CPU time, so Redis's own work and its disk don't count.
"""

import asyncio
import os
import platform
import tempfile
import time

import redis.asyncio
import uvloop

from relay.store.line import Line
from tests.support.servers import RedisServer

TASKS, COMMANDS, ROUNDS = 64, 100, 3
SCRIPT = "return redis.call('SET', KEYS[1], ARGV[1])"


async def microseconds_each(call):
    sha = await call("SCRIPT", "LOAD", SCRIPT)

    async def session(number):
        for _ in range(COMMANDS):
            await call("EVALSHA", sha, 1, f"key:{number}", bytes(256))

    rounds = []
    for _ in range(ROUNDS):
        began = time.process_time()
        await asyncio.gather(*map(session, range(TASKS)))
        rounds.append((time.process_time() - began) * 1e6 / (TASKS * COMMANDS))
    return min(rounds)


async def compare(url):
    async with Line.opened(url) as line:
        print(f"Line, one connection: {await microseconds_each(line.call):.0f} µs a command")
    for name, alone in (("a pool", False), ("one connection", True)):
        async with redis.asyncio.from_url(url, single_connection_client=alone) as client:
            each = await microseconds_each(client.execute_command)
            print(f"redis-py {redis.__version__}, {name}: {each:.0f} µs a command")


if __name__ == "__main__":
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    with tempfile.TemporaryDirectory() as folder, RedisServer(folder, "--appendonly", "no") as server:
        uvloop.run(compare(server.url))
