"""The epoch changes whenever Redis may have lost writes, and the relay carries on when it can."""

import json
import shutil
import threading

import pytest
from fakeredis import TcpFakeServer

from shared import limits, wire
from shared.roster import InviteOpened, Roster
from shared.wire import ClaimResult, Fate
from tests.support.servers import RedisServer, Relay, wait_until
from tests.support.wire_client import BRIEF, eventually, now, sent


@pytest.fixture
def store(tmp_path, start):
    return start(RedisServer(tmp_path))


@pytest.fixture
def relay(tmp_path, start, store):
    return start(Relay(tmp_path, store.url))


async def crash(store, relay, *hosts, meanwhile=lambda: None):
    store.kill()
    for host in hosts:
        assert (await host.link.ended()).code == "retry"
    meanwhile()
    store.start()
    if relay.running:
        relay.wait_until_ready()


def replace_data(store, backup):
    shutil.rmtree(store.data)
    shutil.copytree(backup, store.data)


async def test_a_durable_restart_keeps_the_epoch_and_the_mail(store, relay, pair):
    laptop, gpu = pair
    epoch, envelope = laptop.welcome.epoch, await laptop.send(gpu)

    def while_down():
        assert [relay.get(path)[0] for path in ("/healthz", "/readyz", "/v1/connect")] == [200, 503, 503]

    await crash(store, relay, laptop, gpu, meanwhile=while_down)
    assert (await gpu.login()).epoch == epoch
    assert gpu.link.delivered() == [envelope]


@pytest.mark.parametrize("lax", ["before", "after"])
async def test_a_restart_changes_the_epoch_if_either_run_was_not_durable(store, relay, pair, lax):
    laptop = pair[0]
    if lax == "before":
        store.command("CONFIG", "SET", "appendfsync", "everysec")
        await laptop.link.ended()
        relay.wait_until_ready()
        epoch = laptop.welcome.epoch
        assert (await laptop.login()).epoch == epoch
    else:
        store.extra_args = ("--appendfsync", "everysec")
    epoch = laptop.welcome.epoch
    await crash(store, relay, laptop)
    assert (await laptop.login()).epoch != epoch
    assert "not known to be durable" in relay.log


@pytest.mark.parametrize("hidden", ["CONFIG", "INFO"])
async def test_a_redis_that_hides_its_state_is_not_trusted_over_a_restart(tmp_path, start, world, hidden):
    store = start(RedisServer(tmp_path, "--rename-command", hidden, ""))
    relay = start(Relay(tmp_path, store.url))
    [laptop] = await world.account(relay, "laptop")
    epoch = laptop.welcome.epoch
    assert (await laptop.login()).epoch == epoch
    await crash(store, relay, laptop)
    assert (await laptop.login()).epoch != epoch


@pytest.mark.parametrize("witness", ["replica", "host", "operator"])
async def test_older_data_changes_the_epoch(tmp_path, store, relay, pair, witness):
    laptop, gpu = pair
    envelope = await laptop.send(gpu)
    shutil.copytree(store.data, tmp_path / "backup")
    await gpu.claim(envelope)
    seen = await laptop.link.ask(wire.Query(envelopes=sent(envelope)))

    if witness != "replica":
        relay.stop()
    await crash(store, relay, laptop, gpu, meanwhile=lambda: replace_data(store, tmp_path / "backup"))
    if witness == "operator":
        assert json.loads(relay.run("rotate-epoch", "--json")) == {"accounts": 1}
    if witness != "replica":
        relay.start()
    report = {"epoch": seen.epoch, "tick": seen.tick} if witness == "host" else {}
    welcome = await laptop.login(**report)
    assert welcome.epoch != seen.epoch
    assert (await laptop.login(**report)).epoch == welcome.epoch


async def test_rotating_the_epoch_keeps_old_files_from_delivering_what_had_ended(
    tmp_path, store, relay, pair
):
    laptop, gpu = pair
    envelope, receipt = await laptop.send(gpu), laptop.envelope(gpu)
    await laptop.link.submit(receipt, tracked=False)
    shutil.copytree(store.data, tmp_path / "backup")
    await laptop.revoke(gpu)
    assert await laptop.fates(envelope) == [Fate.REVOKED]
    relay.stop()
    await crash(store, relay, meanwhile=lambda: replace_data(store, tmp_path / "backup"))
    relay.run("rotate-epoch")
    relay.start()
    gpu.roster = Roster(gpu.roster.entries[:3])  # it has not heard of its revocation
    await gpu.login()
    assert await gpu.claim(envelope) == ClaimResult.UNKNOWN
    assert gpu.link.delivered() == [receipt]


async def test_a_backup_does_not_bring_back_an_epoch_that_had_ended(tmp_path, store, relay, pair):
    laptop, first = pair[0], pair[0].welcome
    shutil.copytree(store.data, tmp_path / "backup")
    relay.run("rotate-epoch")
    assert (await laptop.link.ended()).code == "retry"
    second = await laptop.login()
    relay.stop()
    await crash(store, relay, meanwhile=lambda: replace_data(store, tmp_path / "backup"))
    relay.start()
    third = await laptop.login(epoch=second.epoch, tick=second.tick)
    assert len({first.epoch, second.epoch, third.epoch}) == 3


async def test_data_that_goes_back_under_a_live_connection_gives_no_fates(store, pair):
    laptop, gpu = pair
    envelope = await laptop.send(gpu)
    store.command("HINCRBY", f"lw:1:{{{laptop.roster.account}}}:state", "tick", -1)
    assert not isinstance(await laptop.link.ask(wire.Query(envelopes=sent(envelope))), wire.Fates)
    await laptop.link.ended()
    epoch = laptop.welcome.epoch
    assert (await laptop.login()).epoch != epoch


async def test_a_run_that_changes_under_a_live_connection_gives_no_fates(tmp_path, start, world):
    store = start(RedisServer(tmp_path, "--enable-debug-command", "local"))
    laptop, gpu = await world.account(start(Relay(tmp_path, store.url)), "laptop", "gpu")
    query = wire.Query(envelopes=sent(laptop.envelope(gpu, lifetime=-1)))
    store.command("DEBUG", "CHANGE-REPL-ID")
    assert not isinstance(await laptop.link.ask(query), wire.Fates)


async def test_a_failover_between_durable_servers_changes_the_epoch(tmp_path, start, world):
    store = start(RedisServer(tmp_path, "--repl-diskless-sync-delay", "0"))
    relay = start(Relay(tmp_path, store.url))
    [laptop] = await world.account(relay, "laptop")
    epoch = laptop.welcome.epoch
    relay.stop()
    standby = start(RedisServer(tmp_path / "standby", "--replicaof", "127.0.0.1", store.port))
    wait_until(lambda: standby.command("INFO")["master_link_status"] == "up", "the copy")
    store.kill()
    standby.command("REPLICAOF", "NO", "ONE")
    relay = start(Relay(tmp_path, standby.url))
    assert (await laptop.login(relay.url)).epoch != epoch


async def test_an_account_restores_itself_into_an_empty_redis(store, relay, world):
    ticket, laptop = world.ticket(relay), world.host("laptop")
    await laptop.create(ticket)
    before = await laptop.login()
    for _ in range(limits.ROSTER_PAGE):
        await laptop.invite()
    envelope = await laptop.send(laptop)
    await crash(store, relay, laptop, meanwhile=lambda: shutil.rmtree(store.data))

    await laptop.dial()
    refusal = await laptop.try_login()
    assert (refusal.code, refusal.length) == ("roster_behind", 0)
    assert (await laptop.restore(start=1)).code == "roster_behind"
    assert isinstance(await laptop.restore(), wire.Ok) and isinstance(await laptop.restore(), wire.Ok)
    after = await laptop.try_login()
    assert after.epoch != before.epoch and after.tick > before.tick
    assert await laptop.fates(envelope) == [Fate.UNKNOWN]
    assert "already been used" in (await world.host().create(ticket)).message


async def test_a_restore_needs_the_accounts_own_admission_and_history(store, relay, world, pair):
    laptop, gpu = pair
    [other] = await world.account(relay, "other")
    fork = Roster(laptop.roster.entries)
    fork.append(laptop.sign(InviteOpened, key=gpu.keys.public.signing, expires=now()))
    await laptop.revoke(gpu)
    store.command("FLUSHALL")
    await laptop.link.ended()

    await laptop.dial()
    admission = laptop.admission
    for laptop.admission in (other.admission, b"", bytes(32)):
        assert (await laptop.restore()).code == "not_allowed"
    laptop.admission = admission
    assert isinstance(await laptop.restore(), wire.Ok)
    await gpu.dial()
    gpu.roster = fork
    assert (await gpu.restore()).code == "roster_forked"
    assert (await gpu.try_login()).code == "host_revoked"


async def test_losing_pubsub_closes_sessions_and_keeps_the_epoch(store, relay, pair):
    laptop, epoch = pair[0], pair[0].welcome.epoch
    store.command("CLIENT", "KILL", "TYPE", "pubsub")
    assert (await laptop.link.ended()).code == "retry"
    relay.wait_until_ready()
    assert (await laptop.login()).epoch == epoch


async def test_out_of_memory_refuses_new_mail_but_lets_hosts_empty_and_revoke(store, relay, pair):
    laptop, gpu = pair
    waiting = await laptop.send(gpu)
    store.command("CONFIG", "SET", "maxmemory", 1)
    for body in (b"small", bytes(limits.MAX_FRAME)):
        refusal = await laptop.link.submit(laptop.envelope(gpu, body))
        assert refusal.code == "retry" and "memory" in refusal.message
    await gpu.login()
    assert gpu.link.delivered() == [waiting]
    assert await gpu.claim(waiting) == ClaimResult.WON
    assert await laptop.fates(waiting) == [Fate.CLAIMED]
    await laptop.revoke(gpu)
    store.command("CONFIG", "SET", "maxmemory", 0)
    await laptop.send(laptop)


async def test_the_relay_runs_on_the_demos_stand_in_for_redis(tmp_path, world):
    server = TcpFakeServer(("127.0.0.1", 0))
    thread = threading.Thread(target=server.serve_forever)
    thread.start()
    try:
        with Relay(tmp_path, f"redis://127.0.0.1:{server.server_address[1]}") as relay:
            laptop, gpu = await world.account(relay, "laptop", "gpu")
            envelope, brief = await laptop.send(gpu), await laptop.send(gpu, lifetime=BRIEF)
            assert (await gpu.link.deliveries(1))[0] == envelope
            assert await gpu.claim(envelope) == ClaimResult.WON
            await laptop.link.ask(wire.Publish(feed="agents", records=[wire.Record("a", b"1")], reset=True))
            await gpu.link.ask(wire.Follow(feed="agents"))
            await laptop.link.ask(wire.Packet(), envelope)
            assert await gpu.link.pushed(wire.Records) and await gpu.link.pushed(wire.Packet)
            await eventually(lambda: 'outcome="expired"} 1' in relay.get("/metrics")[1])
            assert await laptop.fates(envelope, brief) == [Fate.CLAIMED, Fate.EXPIRED]
            await laptop.revoke(gpu)
            assert (await gpu.link.ended()).code == "host_revoked"
        assert '"level": "error"' not in relay.log and "failed" not in relay.log
    finally:
        server.shutdown()
        server.server_close()
        thread.join()
