"""10,000 hosts on one replica: what each costs, and how soon all are back after a restart.

Accounts have four hosts. At each login a host publishes and follows its feeds as a daemon does, and it is
back once it has its backlog, and the presence and new records of the other three. Hosts come through the
relay's trusted proxy address, with one address for each account, and wait as a daemon does between tries.
"""

import asyncio
import gc
import resource
import sys
import time

import psutil
import uvloop

from host_agent.base.backoff import pauses
from shared import limits, wire
from shared.urls import CONNECT_PATH
from tests.benchmarks.measuring import Result, under
from tests.benchmarks.rows._crowd import (
    NOISE,
    LightHost,
    Socket,
    cpu_seconds,
    make_accounts,
    redis_memory,
    servers,
)
from tests.support.servers import Server, free_port, wait_until

ACCOUNT_SIZE = 4
# The sizes of each feed's records: five agents' cards, two rows, and a page of the past, which only an open
# office follows. Every copy also has a grant for each other host, and an end.
FOLLOWED = {"directory": [450] * 5, "tables": [300] * 2, "transcripts": []}
FEEDS = FOLLOWED | {"chronicle": [1000]}
_GRANT, _END = 480, 160
_STEADY = 5.0  # as in link.py
_PATIENCE = 180
_ARRIVING = 64  # accounts at once, before the restart
_BARE_SERVER = f"""
import sys, uvloop
from aiohttp import web

async def idle(request):
    socket = web.WebSocketResponse(compress=False)
    await socket.prepare(request)
    await socket.receive()
    return socket

app = web.Application()
app.add_routes([web.get("{CONNECT_PATH}", idle)])
web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), access_log=None, loop=uvloop.new_event_loop())
"""


class Host(LightHost):
    run = b"1"  # of the relay. It marks the records, so that those from before a restart don't count.

    def expect(self, account, on_back):
        self._others = [host.id for host in account if host is not self]
        self._missing = {"mail", "presence", *((feed, id) for feed in FOLLOWED for id in self._others)}
        self._missing |= set(FEEDS)
        self._on_back = on_back

    async def stay_connected(self, relay):
        waits, self.logins = pauses(), 0
        while True:
            began = time.monotonic()
            try:
                await self.log_in(relay)
            except OSError:
                pass
            else:
                self.logins += 1
                self._begin()
                await self.socket.closed
            if time.monotonic() - began > _STEADY:
                waits = pauses()
            await asyncio.sleep(max(next(waits), 0.1))

    def _begin(self):
        for feed, sizes in FEEDS.items():
            records = [wire.Record(f"grant:{id}", NOISE[:_GRANT]) for id in self._others]
            records += [wire.Record(f"{key:032}", NOISE[:size]) for key, size in enumerate(sizes)]
            records.append(wire.Record("end", self.run * _END))
            self.ask(wire.Publish(feed, records, reset=True), then=lambda _, feed=feed: self._got(feed))
            if feed in FOLLOWED:
                self.ask(wire.Follow(feed))

    def pushed(self, frame, _):
        match frame:
            case wire.CaughtUp():
                self._got("mail")
            case wire.Presence() if sum(bool(seen.session) for seen in frame.hosts.values()) == ACCOUNT_SIZE:
                self._got("presence")
            case wire.Records() if frame.records[-1].value == self.run * _END:
                self._got((frame.feed, frame.host))

    def _got(self, what):
        if what in self._missing:
            self._missing.remove(what)
            if not self._missing:
                self._on_back()


async def all_back(accounts):
    back = asyncio.Semaphore(0)
    for account in accounts:
        for host in account:
            host.expect(account, back.release)
    async with asyncio.timeout(_PATIENCE):
        for _ in range(len(accounts) * ACCOUNT_SIZE):
            await back.acquire()


async def connect_in_turn(accounts, relay):
    """The tasks that keep them connected."""
    turns, tasks = asyncio.Semaphore(_ARRIVING), []

    async def connect(account):
        async with turns:
            tasks.extend(asyncio.create_task(host.stay_connected(relay)) for host in account)
            await all_back([account])

    await asyncio.gather(*map(connect, accounts))
    return tasks


def resident(server):
    return psutil.Process(server.process.pid).memory_info().rss


async def bare_socket(folder, count):
    """Bytes of a server's memory for each idle WebSocket, on the relay's own libraries."""
    server, port = Server(folder, "bare"), free_port()
    server._spawn([sys.executable, "-u", "-c", _BARE_SERVER, port])
    with server:
        wait_until(lambda: "Running" in server.log, "the bare server")
        before = resident(server)
        sockets = [await Socket.dial(f"127.0.0.1:{port}", "10.0.0.1", None) for _ in range(count)]
        each = (resident(server) - before) / count
        for socket in sockets:
            socket.drop()
        server.kill()
    return each


async def run(folder, redis, relay, count, idle):
    bare = await bare_socket(folder, count // 4)
    # Not after the restart, when hosts are on it from the moment that it listens.
    empty, fresh = redis_memory(redis), resident(relay)
    accounts = await make_accounts(redis, count // ACCOUNT_SIZE, ACCOUNT_SIZE, Host)
    hosts = [host for account in accounts for host in account]
    tasks = await connect_in_turn(accounts, relay)
    await asyncio.sleep(_STEADY)

    Host.run, began, in_redis = b"2", time.monotonic(), cpu_seconds(redis)
    returning = asyncio.create_task(all_back(accounts))
    await asyncio.to_thread(relay.stop)
    stopped = time.monotonic() - began
    await asyncio.to_thread(relay.start)
    listening, in_relay = time.monotonic() - began, cpu_seconds(relay)
    await returning
    back = time.monotonic() - began
    storm = [(cpu_seconds(relay) - in_relay) / count * 1000, (cpu_seconds(redis) - in_redis) / count * 1000]

    await asyncio.sleep(_STEADY)
    logins, before = sum(host.logins for host in hosts), [cpu_seconds(relay), cpu_seconds(redis)]
    await asyncio.sleep(idle)
    shares = [(cpu_seconds(server) - was) / idle for server, was in zip((relay, redis), before, strict=True)]
    each, stored = (resident(relay) - fresh) / count, (redis_memory(redis) - empty) / count
    assert f"longwire_relay_sessions {count}.0" in relay.get("/metrics")[1]
    assert logins == sum(host.logins for host in hosts), "a connection was lost while all were idle"
    for host, task in zip(hosts, tasks, strict=True):
        task.cancel()
        host.socket.drop()
    relay.kill()

    memory = (
        f"the replica began with {fresh / limits.MIB:.0f} MiB; "
        f"Redis holds {stored / limits.KIB:.1f} KiB a host; "
        f"idle, they take {shares[0]:.1%} of a core in the relay and {shares[1]:.1%} in Redis"
    )
    restart = (
        f"it had stopped after {stopped:.1f} s; {logins - 2 * count} extra logins; "
        f"CPU for each host: {storm[0]:.2f} ms in the relay, {storm[1]:.2f} ms in Redis"
    )
    return [
        Result(
            f"memory of each of {count:,} hosts on one replica, after a restart",
            *(each / limits.KIB, "KiB", "a bare WebSocket", bare / limits.KIB, under(40, "KiB"), memory),
        ),
        Result(
            "from SIGTERM until all of them are back",
            *(back, "s", "until the relay listens again", listening, under(60, "s"), restart),
        ),
    ]


def measure(folder, quick):
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 65536), most))
    gc.disable()  # its pauses in this process would pass for the relay's
    try:
        with servers(folder) as (redis, relay):
            yield from uvloop.run(run(folder, redis, relay, *((1000, 5) if quick else (10_000, 10))))
    finally:
        gc.enable()
