"""Two relays on one Redis are one relay."""

import pytest

from shared import limits, wire
from shared.names import new_id
from shared.wire import ClaimResult, Fate
from tests.support.servers import DEAF, RedisServer, Relay


@pytest.fixture(scope="module")
def second(tmp_path_factory, redis_server, relay):
    secret = {"LONGWIRE_RELAY_SECRET": (relay.data / "secret").read_text().strip()}
    with Relay(tmp_path_factory.mktemp("second"), redis_server.url, env=secret) as server:
        yield server
    assert "Traceback" not in server.log and "another secret" not in server.log


@pytest.fixture
async def apart(pair, second):
    laptop, gpu = pair
    welcome = await gpu.login(second.url)
    assert (welcome.epoch, welcome.admission) == (laptop.welcome.epoch, laptop.admission)
    return pair


async def test_mail_calls_and_feeds_cross_replicas(apart):
    laptop, gpu = apart
    await gpu.link.ask(wire.Follow(feed="agents"))
    envelopes = [await laptop.send(gpu), await laptop.send(gpu, bytes(2 * limits.CHUNK))]
    await laptop.link.ask(wire.Packet(), laptop.envelope(gpu))
    await laptop.link.ask(wire.Publish(feed="agents", records=[wire.Record("a", b"1")]))
    assert await gpu.link.deliveries(2) == envelopes
    assert await gpu.link.pushed(wire.Packet) and await gpu.link.pushed(wire.Records)
    assert await gpu.claim(envelopes[0]) == ClaimResult.WON
    assert await laptop.fates(*envelopes) == [Fate.CLAIMED, Fate.WAITING]


async def test_a_revocation_closes_the_host_on_another_replica(apart):
    laptop, gpu = apart
    await laptop.revoke(gpu)
    assert (await gpu.link.ended()).code == "host_revoked"
    assert gpu.roster.head == laptop.roster.head


async def test_a_replica_that_gets_no_wake_ups_notices_and_still_closes_a_revoked_host(
    tmp_path, start, world
):
    store = start(RedisServer(tmp_path, *DEAF))
    here, there = (start(Relay(tmp_path, store.url)) for _ in range(2))
    laptop, gpu = await world.account(here, "laptop", "gpu")
    await gpu.login(there.url)
    await laptop.revoke(gpu)
    assert (await gpu.link.ended()).code == "host_revoked"
    assert "losing or delaying wake-ups" in there.log


async def test_a_copy_of_a_host_supersedes_it_on_another_replica(apart, relay):
    gpu = apart[1]
    earlier = gpu.link
    await gpu.login(relay.url, instance=new_id())
    assert (await earlier.ended()).code == "superseded"


@pytest.mark.parametrize("end", [Relay.stop, Relay.kill])
async def test_a_replica_that_ends_loses_nothing(apart, second, end):
    laptop, gpu = apart
    sent_through_it = await gpu.send(laptop)
    end(second)
    await gpu.link.ended()
    sent_meanwhile = await laptop.send(gpu)
    second.start()
    assert (await gpu.login()).epoch == laptop.welcome.epoch
    assert gpu.link.delivered() == [sent_meanwhile]
    assert await laptop.link.deliveries(1) == [sent_through_it]
