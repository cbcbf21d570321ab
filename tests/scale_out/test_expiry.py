"""Each envelope expires once, whoever is sweeping and however long nobody was."""

import re
from concurrent.futures import ThreadPoolExecutor

from relay.store import keys
from shared import wire
from shared.envelope import read_header
from shared.wire import ClaimResult, Fate
from tests.support.servers import RedisServer, Relay
from tests.support.wire_client import eventually, now

COUNT = 300


def expiries(relay):
    return int(re.search(r'envelopes_total\{outcome="expired"\} (\d+)', relay.get("/metrics")[1])[1])


async def test_what_fell_due_while_every_replica_was_down_expires_once(tmp_path, start, world):
    store = start(RedisServer(tmp_path))
    relays = [start(Relay(tmp_path, store.url)) for _ in range(3)]
    laptop, gpu = await world.account(relays[0], "laptop", "gpu")
    lasting = await laptop.send(gpu)
    envelopes = [laptop.envelope(gpu, lifetime=5000) for _ in range(COUNT)]
    for answer in [await laptop.link.start(wire.Submit(tracked=True), each) for each in envelopes]:
        assert isinstance(await answer, wire.Stored)
    for relay in relays:
        relay.kill()
    await eventually(lambda: now() > read_header(envelopes[-1])[0].deadline)
    deadlines = keys.of(laptop.roster.account, "deadlines")
    due = store.command("ZCARD", deadlines) - 1
    assert due > COUNT // 2

    # Each replica sweeps as soon as it has Redis, and the pause makes that the same moment for all.
    store.command("CLIENT", "PAUSE", 60_000, "WRITE")
    with ThreadPoolExecutor() as pool:
        starting = [pool.submit(relay.start) for relay in relays]
        await eventually(lambda: store.command("INFO")["blocked_clients"] == len(relays))
        store.command("CLIENT", "UNPAUSE")
    assert all(each.result() for each in starting)
    await eventually(lambda: all("queued_envelopes 1.0" in relay.get("/metrics")[1] for relay in relays))

    await laptop.login(relays[1].url)
    await gpu.login(relays[2].url)
    assert gpu.link.delivered() == [lasting] and await gpu.claim(envelopes[-1]) == ClaimResult.EXPIRED
    assert await laptop.fates(*envelopes[-100:]) == [Fate.EXPIRED] * 100
    assert sum(map(expiries, relays)) == due
    assert int(store.command("HGET", keys.of(laptop.roster.account, "state"), "bytes")) == len(lasting)
