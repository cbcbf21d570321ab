"""Each envelope expires once, whoever is sweeping and however long nobody was."""

import re
from concurrent.futures import ThreadPoolExecutor

from relay.store import keys
from shared import wire
from shared.wire import ClaimResult, Fate
from tests.support.servers import RedisServer, Relay
from tests.support.wire_client import eventually, now, sent

COUNT = 300


def expiries(relay):
    return int(re.search(r'envelopes_total\{outcome="expired"\} (\d+)', relay.get("/metrics")[1])[1])


async def test_what_fell_due_while_every_replica_was_down_expires_once(tmp_path, start, world):
    store = start(RedisServer(tmp_path))
    relays = [start(Relay(tmp_path, store.url)) for _ in range(3)]
    laptop, gpu = await world.account(relays[0], "laptop", "gpu")
    lasting = await laptop.send(gpu)
    envelopes = [laptop.envelope(gpu) for _ in range(COUNT)]
    for answer in [await laptop.link.start(wire.Submit(tracked=True), each) for each in envelopes]:
        assert isinstance(await answer, wire.Stored)
    for relay in relays:
        relay.kill()
    # Their time passes now, however long it took to store them.
    overdue = [word for each in sent(*envelopes) for word in (now() - 1, gpu.id + laptop.id + each.id)]
    assert store.command("ZADD", keys.of(laptop.roster.account, "deadlines"), "XX", "CH", *overdue) == COUNT

    # Each replica sweeps as soon as it has Redis, and the pause makes that the same moment for all.
    store.command("CLIENT", "PAUSE", 60_000, "WRITE")
    with ThreadPoolExecutor() as pool:
        starting = [pool.submit(relay.start) for relay in relays]
        await eventually(lambda: store.command("INFO")["blocked_clients"] >= len(relays))
        store.command("CLIENT", "UNPAUSE")
    assert all(each.result() for each in starting)
    await eventually(lambda: all("queued_envelopes 1.0" in relay.get("/metrics")[1] for relay in relays))

    await laptop.login(relays[1].url)
    await gpu.login(relays[2].url)
    assert gpu.link.delivered() == [lasting] and await gpu.claim(envelopes[-1]) == ClaimResult.EXPIRED
    assert await laptop.fates(*envelopes[-100:]) == [Fate.EXPIRED] * 100
    assert sum(map(expiries, relays)) == COUNT
    assert int(store.command("HGET", keys.of(laptop.roster.account, "state"), "bytes")) == len(lasting)
