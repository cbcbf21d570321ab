"""The commands with which an operator looks after accounts."""

import asyncio
import io
import json
import os
import pty
import sys

import pytest

from relay.store import keys
from shared import limits, wire
from shared.roster import HostRenamed, InviteOpened, Roster
from shared.wire import Fate
from tests.support.servers import Relay
from tests.support.wire_client import now


@pytest.fixture(scope="module")
def second(tmp_path_factory, redis_server, relay):
    secret = {"LONGWIRE_RELAY_SECRET": (relay.data / "secret").read_text().strip()}
    with Relay(
        tmp_path_factory.mktemp("second"), redis_server.url, args=["--quota", "fates=3"], env=secret
    ) as made:
        yield made
    assert "Traceback" not in made.log


@pytest.fixture
def run(command, redis_server):
    """A command's exit status, output and errors, on a Redis that began the test empty."""
    redis_server.command(
        "EVAL", "for _, k in ipairs(redis.call('KEYS', '*{*')) do redis.call('DEL', k) end", 0
    )
    redis_server.command("DEL", keys.ACCOUNTS)
    return lambda *words: asyncio.to_thread(command, *words, "--redis", redis_server.url)


@pytest.fixture
def operate(run):
    async def as_json(*words, exit=0):
        status, out, err = await run(*words, "--json")
        assert status == exit, out + err
        return json.loads(out)

    return as_json


@pytest.fixture
async def apart(run, world, relay, second):
    laptop, gpu = await world.account(relay, "laptop", "gpu")
    await gpu.login(second.url)
    return laptop, gpu


async def tries_to_return(host):
    await host.dial()
    assert (await host.try_login()).code == "roster_behind"
    return await host.restore()


async def test_accounts_and_their_usage_are_shown(run, operate, apart, world, relay):
    laptop, gpu = apart
    account, envelope = laptop.roster.account, await laptop.send(gpu)
    await laptop.link.ask(wire.Publish(feed="agents", records=[wire.Record("a", b"1")]))
    await world.account(relay, "other")
    other, listed = await operate("accounts")
    assert other["hosts"] == ["other"] and listed.pop("last_seen").endswith("Z")
    waiting = {"messages": 1, "bytes": len(envelope)}
    assert listed == {
        "id": account,
        "state": "active",
        "hosts": ["gpu", "laptop"],
        "hosts_online": 2,
        **waiting,
    }
    usage = await operate("usage", account[:8])
    assert usage["used"] == {"hosts": 2, "fates": 1, "feed_bytes": 290, "call_bytes": 0, **waiting}
    assert (usage["quota"]["bytes"], usage["quota"]["fates"]) == (limits.ACCOUNT_BYTES, 3)
    assert [(host["id"], host["waiting_bytes"]) for host in usage["hosts"]] == [
        (gpu.id, len(envelope)),
        (laptop.id, 0),
    ]
    assert "gpu, laptop" in (await run("accounts"))[1] and "2GiB" in (await run("usage", account))[1]


async def test_a_renamed_host_is_shown_under_its_new_name(operate, world, relay):
    [laptop] = await world.account(relay, "laptop")
    assert isinstance(await laptop.append(laptop.sign(HostRenamed, name="desk")), wire.Ok)
    [listed] = await operate("accounts")
    assert listed["hosts"] == ["desk"]


async def test_a_quota_holds_on_every_replica_at_once(operate, apart, world, relay):
    laptop, gpu = apart
    account, records = laptop.roster.account, [wire.Record("a", b"1")]
    [neighbour] = await world.account(relay, "neighbour")
    await laptop.link.ask(wire.Publish(feed="agents", records=records))
    for name, request, code in [
        ("messages", lambda host: host.link.submit(host.envelope(host)), "mailbox_full"),
        ("bytes", lambda host: host.link.submit(host.envelope(host)), "mailbox_full"),
        ("fates", lambda host: host.link.submit(host.envelope(host)), "mailbox_full"),
        ("call_bytes", lambda host: host.link.ask(wire.Packet(), host.envelope(host)), "host_unreachable"),
        ("feed_bytes", lambda host: host.link.ask(wire.Publish("more", records)), "feed_full"),
    ]:
        assert (await operate("quota", account, f"{name}=0"))["own_quota"] == {name: 0}
        assert [(await request(host)).code for host in apart] == [code, code]
        assert not isinstance(await request(neighbour), wire.Refusal)
        assert isinstance(await laptop.link.ask(wire.Publish(feed="agents", records=records)), wire.Ok)
        await operate("quota", account, f"{name}=default")
        assert not isinstance(await request(laptop), wire.Refusal)

    # The second replica's own quota of fates is used up, until the account has a larger one.
    assert (await gpu.link.submit(gpu.envelope(laptop))).code == "mailbox_full"
    assert (await operate("quota", account, "fates=9", "hosts=2,bytes=1MiB"))["quota"]["bytes"] == limits.MIB
    await gpu.send(laptop)
    third, token = world.host("third"), await laptop.invite()
    await third.peek(token)
    assert (await third.join(token)).code == "host_limit"
    await laptop.revoke(gpu)
    await third.peek(token)
    assert isinstance(await third.join(token), wire.Ok)


async def test_a_roster_is_restored_whole_whatever_the_quota(operate, world, relay, redis_server):
    laptop, stolen, gpu = await world.account(relay, "laptop", "stolen", "gpu")
    await laptop.revoke(stolen)
    await operate("quota", laptop.roster.account, "hosts=2")
    redis_server.command("DEL", *(keys.of(laptop.roster.account, name) for name in ("roster", "hosts")))
    assert isinstance(await tries_to_return(laptop), wire.Ok)
    await gpu.login()
    await stolen.dial()
    assert (await stolen.try_login()).code == "host_revoked"


@pytest.mark.parametrize(
    ("words", "exit", "saying"),
    [
        (["usage", "abc"], 64, "4 or more"),
        (["usage", "{*}"], 64, "not an account"),
        (["usage", "abcd"], 1, "no account abcd"),
        (["remove", "a" * 32, "--yes"], 1, "no account"),
        (["remove", "abcd", "--absent"], 64, "all 32"),
        (["readmit", "abcd"], 1, "no removed account"),
        (["quota", "abcd", "speed=1"], 64, "feed_bytes"),
        (["quota", "abcd", "bytes=-1"], 64, "512MiB"),
        (["quota", "abcd", "messages=1GiB"], 64, "no amount"),
        (["quota", "abcd", "hosts=257"], 64, "at most 256"),
        (["backup", "."], 1, "regular file"),
        (["backup", "no/such/folder"], 1, "Can't write"),
        (["restore", "no-such-file"], 1, "Can't read"),
        (["restore", __file__], 1, "not a whole backup"),
    ],
)
async def test_bad_input_says_what_to_give(operate, words, exit, saying):
    assert saying in (await operate(*words, exit=exit))["error"]["message"]


async def test_a_prefix_of_two_accounts_names_neither(operate, redis_server):
    for account in ("abcd" + "0" * 28, "abcd" + "1" * 28):
        redis_server.command("HSET", keys.of(account, "state"), "used", now())
        redis_server.command("SADD", keys.ACCOUNTS, account)
    assert (await operate("remove", "abcd", "--yes", exit=1))["error"]["code"] == "ambiguous_target"


async def test_removing_asks_first(run, operate, apart, monkeypatch):
    account = apart[0].roster.account
    assert (await operate("remove", account, exit=1))["error"]["code"] == "confirmation_required"
    keyboard, terminal = pty.openpty()
    with open(terminal) as stdin, open(keyboard, "wb", buffering=0) as keys_pressed:
        monkeypatch.setattr(sys, "stdin", stdin)
        for answer, status, state in ((b"\n", 1, "active"), (b"y\n", 0, "removed")):
            keys_pressed.write(answer)
            exit, _, asked = await run("remove", account[:6])
            assert exit == status and f"{account} (hosts: gpu, laptop" in asked
            assert [each["state"] for each in await operate("accounts")] == [state]


async def test_a_removed_account_is_closed_freed_and_kept_out(
    operate, apart, world, relay, redis_server, request
):
    laptop, gpu = apart
    account = laptop.roster.account
    [neighbour] = await world.account(relay, "neighbour")
    kept = await neighbour.send(neighbour)
    await laptop.send(gpu, bytes(limits.MAX_FRAME))
    await gpu.link.ask(wire.Publish(feed="agents", records=[wire.Record("a", b"1")]))
    request.addfinalizer(lambda: redis_server.command("CONFIG", "SET", "maxmemory", 0))
    redis_server.command("CONFIG", "SET", "maxmemory", 1)
    assert await operate("remove", account, "--yes") == {"removed": account}
    redis_server.command("CONFIG", "SET", "maxmemory", 0)

    for host in apart:
        assert (await host.link.ended()).code == "account_removed"
        assert (await tries_to_return(host)).code == "account_removed"
    assert redis_server.command("KEYS", f"*{account}*") == [keys.of(account, "removed").encode()]
    assert not redis_server.command("SISMEMBER", keys.ACCOUNTS, account)
    assert await neighbour.fates(kept) == [Fate.WAITING]

    redis_server.command("FLUSHALL")
    await operate("remove", account, "--absent", "--yes")
    assert (await tries_to_return(laptop)).code == "account_removed"
    await operate("readmit", account[:8])
    assert isinstance(await tries_to_return(laptop), wire.Ok)
    await laptop.login()


async def test_a_backup_brings_back_revocations_quotas_and_removals(
    operate, world, relay, redis_server, tmp_path
):
    laptop, gpu, stolen = await world.account(relay, "laptop", "gpu", "stolen")
    ticket, unwanted = world.ticket(relay), world.host()
    await unwanted.create(world.ticket(relay))
    await unwanted.login()
    await world.host().create(ticket)
    await stolen.close()
    await laptop.revoke(stolen)
    await operate("quota", laptop.roster.account, "hosts=7")
    await operate("remove", unwanted.roster.account, "--yes")
    envelope, epoch, file = await laptop.send(gpu), laptop.welcome.epoch, tmp_path / "backup"
    assert await operate("backup", file) == {"accounts": 2, "removed": 1}
    assert os.stat(file).st_mode & 0o077 == 0

    redis_server.command("FLUSHALL")
    assert await operate("restore", file) == {"accounts": 2, "removed": 1, "skipped": {}}
    await stolen.dial()
    assert (await stolen.try_login()).code == "host_revoked"
    assert (await tries_to_return(unwanted)).code == "account_removed"
    assert "already been used" in (await world.host().create(ticket)).message
    assert (await operate("usage", laptop.roster.account))["own_quota"] == {"hosts": 7}
    assert (await laptop.login()).epoch != epoch
    assert await laptop.fates(envelope) == [Fate.UNKNOWN]

    await operate("readmit", unwanted.roster.account)
    assert isinstance(await tries_to_return(unwanted), wire.Ok)
    skipped = {unwanted.roster.account: "readmitted"}
    assert await operate("restore", file) == {"accounts": 2, "removed": 0, "skipped": skipped}
    await unwanted.login()
    await operate("remove", unwanted.roster.account, "--yes")
    await operate("backup", file)
    redis_server.command("DEL", keys.of(unwanted.roster.account, "removed"))  # as if Redis had gone back
    assert (await operate("restore", file))["removed"] == 1


async def test_a_restore_takes_nothing_back_from_a_redis_in_use(
    run, operate, world, relay, redis_server, monkeypatch
):
    laptop, gpu = await world.account(relay, "laptop", "gpu")
    [forked], [unwanted] = await world.account(relay, "forked"), await world.account(relay, "unwanted")
    fork = Roster(forked.roster.entries)
    fork.append(forked.sign(InviteOpened, key=gpu.keys.public.signing, expires=now()))
    await forked.invite()
    await operate("quota", laptop.roster.account, "hosts=7")
    _, saved, _ = await run("backup", "-")
    await laptop.revoke(gpu)
    await operate("quota", laptop.roster.account, "hosts=5")
    await operate("remove", unwanted.roster.account, "--yes")
    redis_server.command("LSET", keys.of(fork.account, "roster"), 1, fork.entries[1])

    def feed(text):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))

    for damaged in (saved[:-9], saved.replace(fork.account, "0" * 32), saved.replace('"v":1', '"v":2')):
        feed(damaged)
        assert (await operate("restore", "-", exit=1))["error"]["code"] == "invalid_backup"
    await laptop.send(laptop)
    feed(saved)
    skipped = {fork.account: "roster_forked", unwanted.roster.account: "account_removed"}
    assert await operate("restore", "-") == {"accounts": 1, "removed": 0, "skipped": skipped}
    epoch = laptop.welcome.epoch
    assert (await laptop.link.ended()).code == "retry" and (await laptop.login()).epoch != epoch
    usage = await operate("usage", laptop.roster.account)
    assert (usage["used"]["hosts"], usage["used"]["messages"], usage["own_quota"]) == (1, 1, {"hosts": 5})


async def test_a_backup_moves_an_account_into_a_new_private_redis(operate, command, world, relay, tmp_path):
    await world.account(relay, "laptop")
    await operate("backup", tmp_path / "backup")
    assert "No relay has kept" in (await asyncio.to_thread(command, "accounts"))[2]
    assert (await asyncio.to_thread(command, "restore", tmp_path / "backup"))[0] == 0
    assert "laptop" in (await asyncio.to_thread(command, "accounts"))[1]
