"""A relay follows the sentinels, and never lets a replaced primary say that an envelope expired."""

import asyncio
import json

import pytest

from relay import cli
from shared import wire
from shared.envelope import read_header
from shared.wire import ClaimResult, Fate
from tests.support.conversation import Conversation
from tests.support.servers import Relay, redis_program
from tests.support.topologies import Sentinels, url_of
from tests.support.traffic import Traffic
from tests.support.wire_client import BRIEF, eventually, now, sent


@pytest.fixture
def group(tmp_path):
    with Sentinels(tmp_path, redis_program("redis-7.0"), tls=True) as made:
        yield made


async def test_a_failover_that_loses_writes_under_load_misreports_nothing(tmp_path, group, start, world):
    relay = start(Relay(tmp_path, group.url()))
    async with Traffic(*await world.account(relay, "laptop", "gpu")) as traffic:
        group.sentinels.pop().kill()
        await traffic.flows()
        assert len(traffic.epochs) == 1, "the loss of a sentinel is no loss of writes"

        group.primary.shut_out("peer")
        await traffic.flows()  # none of which reaches the replica
        await traffic.outrun_sender()
        group.primary.kill()
        await asyncio.to_thread(group.fail_over)
        outcomes = await traffic.finish(lossless=False)
    assert len(traffic.epochs) == 2 and outcomes["unconfirmed"]
    assert any(trace.forgotten and trace.won for trace in traffic.traces.values())
    assert json.loads(relay.run("rotate-epoch", "--json")) == {"accounts": 1}


def test_real_hosts_deliver_everything_once_across_a_failover_that_loses_writes(
    tmp_path, group, start, new_host
):
    relay = start(Relay(tmp_path, group.url()))
    laptop = new_host("laptop").enroll(relay.invite())
    with Conversation(laptop, new_host("gpu").enroll(laptop.invite())) as conversation:
        conversation.flows()
        group.primary.shut_out("peer")
        conversation.flows()
        group.primary.kill()
        group.fail_over()
        conversation.finish()
    assert "epochs_total 2.0" in relay.get("/metrics")[1]


async def test_a_replaced_primary_that_still_takes_writes_reports_no_expiry(tmp_path, group, start, world):
    stray = start(Relay(tmp_path, group.url("stray")))
    relay = start(Relay(tmp_path, group.url()))  # with the same secret
    laptop, gpu = await world.account(stray, "laptop", "gpu")
    await gpu.login(relay.url)
    envelope = await laptop.send(gpu)
    group.replica.wait_for_copy(group.primary)

    group.primary.shut_out("peer")
    for sentinel in group.sentinels:
        sentinel.shut_out("stray")
    await asyncio.to_thread(group.fail_over)
    await gpu.link.ended()
    relay.wait_until_ready()
    assert (await gpu.login()).epoch != laptop.welcome.epoch
    assert await gpu.claim(envelope) == ClaimResult.WON

    assert await laptop.fates(envelope) == [Fate.WAITING]
    await laptop.revoke(gpu)  # which ends the envelope there, as its deadline would
    assert (await laptop.link.ask(wire.Query(envelopes=sent(envelope)))).code == "retry"
    assert "the sentinel 127.0.0.1" in stray.log


async def test_an_expiry_is_reported_only_once_the_replica_has_it(tmp_path, group, start, world):
    [laptop] = await world.account(start(Relay(tmp_path, group.url())), "laptop")
    with group.replica.frozen():
        envelope = await laptop.send(laptop, lifetime=BRIEF)
        await eventually(lambda: now() > read_header(envelope)[0].deadline)
        assert (await laptop.link.ask(wire.Query(envelopes=sent(envelope)))).code == "retry"
    group.replica.wait_for_copy(group.primary)
    assert await laptop.fates(envelope) == [Fate.EXPIRED]


def test_a_mistake_in_the_url_is_named(group, capsys):
    for url, advice in (
        (group.url(name="other"), "sentinel monitor"),
        (group.url(sentinel_password="hunter2"), "?sentinel_password="),
        (group.url(password="hunter2"), "://USER:PASSWORD@"),
        (url_of(group.sentinels[:1], user="peer", password="peer"), "Give redis+sentinel://"),
        (url_of([group.primary], "+cluster"), "it is a single server"),
    ):
        assert cli.main(["accounts", "--redis", url]) == 1
        said = capsys.readouterr().err
        assert advice in said and "hunter2" not in said
