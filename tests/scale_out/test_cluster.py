"""A slot may move and a shard may fail, and the accounts on other shards never notice."""

import asyncio
import json

import pytest

from relay.store import keys
from relay.store.connect import connect
from relay.store.redis_connection import Misconfigured
from shared import wire
from shared.wire import ClaimResult, Fate
from tests.support.servers import Relay, program, redis_program
from tests.support.topologies import Cluster, url_of
from tests.support.traffic import Traffic
from tests.support.wire_client import eventually, sent


@pytest.fixture
def cluster(tmp_path):
    with Cluster(tmp_path, redis_program("redis-8"), tls=True) as made:
        yield made


def key_of(host, name="state"):
    return keys.of(host.roster.account, name)


async def account_on(cluster, wanted, world, relay):
    while True:
        laptop, gpu = await world.account(relay, "laptop", "gpu")
        if wanted(cluster.owner(key_of(laptop))):
            return laptop, gpu


async def log_in_again(host):
    """Once the relay has found the account's shard."""

    async def attempt():
        await asyncio.sleep(0.2)
        await host.dial()
        return isinstance(await host.try_login(), wire.Welcome) and host.welcome

    return await eventually(attempt)


async def test_a_migration_under_load_loses_nothing_and_keeps_the_epoch(tmp_path, cluster, start, world):
    target = cluster.add_primary()
    for node in cluster.nodes:
        node.command("CONFIG", "SET", "appendfsync", "everysec")  # durable servers would keep it anyway
    relay = start(Relay(tmp_path, cluster.url()))
    laptop, gpu = await world.account(relay, "laptop", "gpu")
    source = cluster.owner(key_of(laptop))
    bystander, _ = await world.account(relay, "laptop", "gpu")

    async with Traffic(laptop, gpu) as traffic:
        for here, there in ((source, target), (target, source)):
            for number, _ in enumerate(cluster.migrate(key_of(laptop), here, there)):
                if number == 3:
                    await eventually(lambda it=here: it.says("errorstat_TRYAGAIN", "INFO", "errorstats"))
                await asyncio.sleep(0.005)
            await traffic.flows()
            assert there.command("EXISTS", key_of(laptop))
        await traffic.finish(lossless=True)
    await bystander.send(bystander)  # on its first connection


async def test_commands_find_keys_on_every_shard_and_on_both_sides_of_a_migration(cluster):
    names = [keys.of(account, name) for account in "abc" for name in "xy"]
    source = cluster.owner(names[0])
    assert len({cluster.owner(name) for name in names}) == 3
    with pytest.raises(Misconfigured) as mistake:
        async with connect(url_of([source])):
            pass
    assert "Give redis+cluster://" in mistake.value.cause
    async with connect(cluster.url()) as backend:
        await asyncio.gather(*(backend.call("SET", name, name) for name in names))
        steps = cluster.migrate(names[0], source, cluster.owner(names[2]))
        next(steps)
        assert [(await backend.call("GET", name)).decode() for name in names] == names
        assert {name.decode() async for found in backend.scan("lw:*") for name in found} == set(names)
        both = backend.call("MGET", *names[:2])
        await eventually(lambda: source.says("errorstat_TRYAGAIN", "INFO", "errorstats"))
        list(steps)
        assert await both == [name.encode() for name in names[:2]]


async def test_a_failover_under_load_touches_only_its_own_shard(tmp_path, cluster, start, world):
    primary = cluster.owner(keys.ACCOUNTS)
    replica = cluster.add_replica(primary)
    relay = start(Relay(tmp_path, cluster.url()))
    hit = await account_on(cluster, lambda node: node is primary, world, relay)
    replica.wait_for_copy(primary)
    primary.shut_out("peer")  # so nothing from here on reaches the replica
    spared = await account_on(cluster, lambda node: node is not primary, world, relay)

    async with Traffic(*hit) as traffic, Traffic(*spared) as elsewhere:
        connections = [host.link for host in spared]
        await traffic.outrun_sender()
        primary.kill()
        await elsewhere.flows()
        await eventually(lambda: "shards_down 1.0" in relay.get("/metrics")[1])
        assert relay.get("/readyz")[0] == 200 and "Can't use a shard" in relay.log
        await asyncio.to_thread(cluster.fail_over, replica)
        outcomes = await traffic.finish(lossless=False)
        await elsewhere.finish(lossless=True)
    assert len(traffic.epochs) == 2 and outcomes["unconfirmed"]
    assert any(trace.forgotten and trace.won for trace in traffic.traces.values())
    assert connections == [host.link for host in spared]
    assert (await spared[0].login()).epoch in elsewhere.epochs
    await eventually(lambda: replica.command("SISMEMBER", keys.ACCOUNTS, spared[0].roster.account))


async def test_the_operators_commands_reach_every_shard(tmp_path, cluster, start, world):
    relay = start(Relay(tmp_path, cluster.url()))
    gone, _ = await account_on(cluster, lambda node: node is not cluster.owner(keys.ACCOUNTS), world, relay)
    kept, _ = await account_on(cluster, lambda node: node is not cluster.owner(key_of(gone)), world, relay)
    await gone.send(gone)
    count = len(world.hosts) // 2
    assert relay.run("accounts", "--json").count(gone.roster.account) == 1
    assert json.loads(relay.run("rotate-epoch", "--json")) == {"accounts": count}

    relay.run("remove", gone.roster.account, "--yes")
    assert cluster.owner(key_of(gone)).command("KEYS", key_of(gone, "*")) == [
        key_of(gone, "removed").encode()
    ]
    relay.run("backup", tmp_path / "backup")
    relay.stop()
    for node in cluster.primaries:
        node.command("FLUSHALL")
    relay.run("restore", tmp_path / "backup")
    relay.start()
    assert kept.welcome.epoch != (await kept.login()).epoch
    await gone.dial()
    assert isinstance(await gone.restore(), wire.Refusal)
    assert all(node.command("ACL", "LOG") == [] for node in cluster.nodes)


async def test_a_migration_does_not_hide_that_its_target_lost_writes(tmp_path, cluster, start, world):
    for node in cluster.nodes:
        node.command("CONFIG", "SET", "appendfsync", "everysec")
    relay = start(Relay(tmp_path, cluster.url()))
    [laptop] = await world.account(relay, "laptop")
    epoch, source = laptop.welcome.epoch, cluster.owner(key_of(laptop))
    target = next(node for node in cluster.primaries if node is not source)
    relay.stop()
    list(cluster.migrate(key_of(laptop), source, target))
    target.stop()
    target.start()
    relay.start()
    assert (await log_in_again(laptop)).epoch != epoch


async def test_a_replaced_primary_that_still_takes_writes_reports_no_expiry(tmp_path, start, world):
    # Only Valkey can be told to drop all that comes over the Cluster's bus.
    with Cluster(tmp_path, program("valkey-9")) as cluster:
        primary = cluster.primaries[0]
        replica = cluster.add_replica(primary)
        stray = start(Relay(tmp_path, cluster.url("stray")))
        relay = start(Relay(tmp_path, cluster.url()))  # with the same secret
        laptop, gpu = await account_on(cluster, lambda node: node is primary, world, stray)
        await gpu.login(relay.url)
        envelope = await laptop.send(gpu)
        replica.wait_for_copy(primary)

        primary.command("DEBUG", "DROP-CLUSTER-PACKET-FILTER", -2)
        primary.shut_out("peer")
        for node in cluster.nodes[1:]:
            node.shut_out("stray")
        replica.command("CLUSTER", "FAILOVER", "FORCE")
        await gpu.link.ended()
        assert (await log_in_again(gpu)).epoch != laptop.welcome.epoch
        assert await gpu.claim(envelope) == ClaimResult.WON

        assert await laptop.fates(envelope) == [Fate.WAITING]
        await laptop.revoke(gpu)  # which ends the envelope there, as its deadline would
        assert (await laptop.link.ask(wire.Query(envelopes=sent(envelope)))).code == "retry"
        assert "no majority of the Cluster's primaries" in stray.log
