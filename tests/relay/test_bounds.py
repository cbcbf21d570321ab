"""What a flood or a slow reader can make the relay and its Redis hold, counted and never timed."""

import asyncio
import gc
import json
import random
from contextlib import suppress
from urllib.parse import urlsplit

import pytest

from relay.connection.pusher import Pusher
from relay.connection.session import Session
from relay.store.mailbox import Mailbox
from relay.store.rosters import Rosters
from relay.store.scripts import Script
from shared import limits, wire
from shared.codec import Malformed, decode, pack
from shared.names import new_id
from shared.wire import Fate
from tests.support.wire_client import eventually, patiently, sent


@pytest.fixture
def relay(inner_relay):
    return inner_relay


async def begin_upload(sender, receiver, size=2000):
    envelope = sender.envelope(receiver, bytes(size))
    request = wire.Submit(tracked=True)
    answer = await sender.link.start(request, envelope[:1000])
    await sender.link.ask(wire.Sync())

    async def finish():
        await sender.link.socket.send(pack(wire.Chunk(transfer=request.ref), envelope[1000:]))
        return await patiently(answer)

    return answer, finish


@pytest.mark.parametrize("limit", ["MAILBOX_MESSAGES", "MAILBOX_BYTES", "ACCOUNT_MESSAGES", "ACCOUNT_BYTES"])
async def test_a_host_that_floods_leaves_room_for_the_others(pair, lower, limit):
    flooder, gpu = pair
    flood = [flooder.envelope(gpu) for _ in range(16)]
    lower(limit, 16 * (len(flood[0]) if limit.endswith("BYTES") else 1))
    *stored, last = await asyncio.gather(*map(flooder.link.submit, flood))
    assert all(isinstance(answer, wire.Stored) for answer in stored) and last.code == "mailbox_full"
    await gpu.send(gpu)
    assert (await gpu.link.submit(gpu.envelope(gpu))).code == "mailbox_full"
    await flooder.link.ask(wire.Forget(envelopes=sent(*flood)))
    await asyncio.gather(*(gpu.send(gpu) for _ in range(14)))
    await flooder.send(gpu)


async def test_fates_are_limited_and_none_is_dropped_to_make_room(pair, lower):
    laptop, gpu = pair
    lower("ACCOUNT_FATES", 2)
    ended = [await laptop.send(gpu) for _ in range(2)]
    for envelope in ended:
        await gpu.claim(envelope)
    assert (await laptop.link.submit(laptop.envelope(gpu))).code == "mailbox_full"
    assert await laptop.fates(*ended) == [Fate.CLAIMED] * 2
    lower("RECEIPT_RESERVE", 0)
    assert isinstance(await gpu.link.submit(gpu.envelope(laptop), tracked=False), wire.Stored)
    await laptop.link.ask(wire.Forget(envelopes=sent(ended[0])))
    await laptop.send(gpu)


@pytest.mark.parametrize("full", ["quota", "redis"])
async def test_receipts_pass_where_messages_do_not_but_only_so_many(pair, lower, redis_server, request, full):
    laptop, gpu = pair
    first, second = (gpu.envelope(laptop) for _ in range(2))
    lower("RECEIPT_RESERVE", len(first))
    if full == "quota":
        lower("ACCOUNT_BYTES", 0)
    else:
        request.addfinalizer(lambda: redis_server.command("CONFIG", "SET", "maxmemory", 0))
        redis_server.command("CONFIG", "SET", "maxmemory", 1)
    code = "mailbox_full" if full == "quota" else "retry"
    assert (await gpu.link.submit(first, tracked=True)).code == code
    assert isinstance(await gpu.link.submit(first, tracked=False), wire.Stored)
    assert (await gpu.link.submit(second, tracked=False)).code == code
    await laptop.claim(first)
    assert isinstance(await gpu.link.submit(second, tracked=False), wire.Stored)
    assert not redis_server.command("KEYS", f"*{gpu.roster.account}*fate*")


@pytest.mark.parametrize(("limit", "value"), [("ACCOUNT_UPLOADS", 1), ("ACCOUNT_BYTES", 4000)])
async def test_unfinished_uploads_are_limited_across_connections(world, relay, pair, lower, limit, value):
    laptop, gpu = pair
    [neighbour] = await world.account(relay, "neighbour")
    lower(limit, value)
    _, finish = await begin_upload(laptop, gpu)
    refused, _ = await begin_upload(gpu, laptop)
    assert refused.result().code == "retry"
    assert not (await begin_upload(neighbour, neighbour))[0].done()
    assert isinstance(await finish(), wire.Stored)
    await gpu.claim((await gpu.link.deliveries(1))[0])
    assert not (await begin_upload(gpu, laptop))[0].done()
    await laptop.see_off(gpu)
    assert isinstance(await (await begin_upload(laptop, gpu))[1](), wire.Stored)


async def test_the_uploads_of_a_replica_that_died_give_up_their_place(pair, lower, monkeypatch):
    laptop, gpu = pair
    lower("ACCOUNT_UPLOADS", 1)
    lower("UPLOAD_TIMEOUT", 100)
    monkeypatch.setattr(Mailbox, "drop_upload", lambda *_: None)
    await begin_upload(gpu, laptop)
    lower("UPLOAD_TIMEOUT", limits.MINUTE)

    async def is_stored():
        return isinstance(
            await laptop.link.submit(laptop.envelope(gpu, bytes(2000)), chunk=1000), wire.Stored
        )

    await eventually(is_stored)


async def test_waiting_packets_are_limited_across_an_account(world, relay, lower, redis_server):
    laptop, *stuck = await world.account(relay, "laptop", "a", "b")
    presence = f"lw:1:{{{laptop.roster.account}}}:presence"
    for host in stuck:
        await laptop.see_off(host)
        redis_server.command("HSET", presence, host.id, f"1 {2**50} {new_id()} {new_id()}")
    first, second = (laptop.envelope(host, bytes(1000)) for host in stuck)
    lower("ACCOUNT_CALL_BYTES", 2000)
    assert isinstance(await laptop.link.ask(wire.Packet(), first), wire.Ok)
    assert (await laptop.link.ask(wire.Packet(), second)).code == "host_unreachable"
    redis_server.command("HDEL", presence, stuck[0].id)
    assert isinstance(await laptop.link.ask(wire.Packet(), second), wire.Ok)


async def test_empty_records_count_against_the_feeds_size(pair, lower):
    lower("ACCOUNT_FEED_BYTES", 10_000)
    records = [wire.Record(str(number), b"") for number in range(100)]
    assert (await pair[0].link.ask(wire.Publish(feed="agents", records=records))).code == "feed_full"


async def test_a_slow_readers_backlog_stays_in_redis_and_its_calls_go_on(pair, lower, monkeypatch):
    laptop, gpu = pair
    lower("CHUNKED_AHEAD", 2)
    reading, transfer, pushers = asyncio.Event(), Pusher._transfer, set()

    async def slowly(pusher, *args):
        pushers.add(pusher)
        await reading.wait()
        await transfer(pusher, *args)

    monkeypatch.setattr(Pusher, "_transfer", slowly)
    backlog = [laptop.envelope(gpu, bytes(1000)) for _ in range(8)]
    for count, envelope in enumerate(backlog, 1):
        await laptop.link.submit(envelope, chunk=800)
        await laptop.link.ask(wire.Packet(), envelope)
        await eventually(lambda: len(gpu.link.all(wire.Packet)) == count)  # noqa: B023
    assert [len(pusher._chunked) for pusher in pushers] == [2]
    reading.set()
    assert await gpu.link.deliveries(len(backlog)) == backlog


async def test_a_flooding_account_has_few_requests_under_way_and_others_pass(
    world, relay, lower, monkeypatch
):
    lower("ACCOUNT_REQUESTS", 6)
    lower("MAX_REQUESTS", 4)
    flooders = await world.account(relay, "a", "b")
    [neighbour] = await world.account(relay, "neighbour")
    answering, run, in_redis = asyncio.Event(), Script.run, []

    async def held(script, line, account, args, *more):
        if account == flooders[0].roster.account and "host" in args:
            in_redis.append(script)
            await answering.wait()
        return await run(script, line, account, args, *more)

    monkeypatch.setattr(Script, "run", held)
    flood = [await host.link.start(wire.Submit(), host.envelope(host)) for host in flooders * 20]
    await eventually(lambda: len(in_redis) >= 6)
    assert await neighbour.claim(await neighbour.send(neighbour)) == wire.ClaimResult.WON
    sessions = [found for found in gc.get_objects() if type(found) is Session]
    assert len(in_redis) == 6 and max(len(session._requests._running) for session in sessions) == 4
    answering.set()
    assert all(isinstance(answer, wire.Stored) for answer in await patiently(asyncio.gather(*flood)))


async def test_the_roster_cache_is_bounded_and_keeps_nothing_for_strangers(world, relay, lower, monkeypatch):
    lower("CACHED_ENTRIES", 2)
    caches, read = set(), Rosters.read
    monkeypatch.setattr(Rosters, "read", lambda cache, account: caches.add(cache) or read(cache, account))
    hosts = [(await world.account(relay, "laptop"))[0] for _ in range(4)]
    [cache] = caches
    await hosts[0].login()
    assert list(cache._cache) == [hosts[3].roster.account, hosts[0].roster.account]
    abandoned = asyncio.create_task(cache.read(new_id()))
    await asyncio.sleep(0)
    abandoned.cancel()
    await asyncio.wait([abandoned])
    assert len(cache._cache) == 2


@pytest.fixture
async def knock(relay):
    """Opens a connection that says nothing. The tests' relay trusts 127.0.0.1 as a proxy."""
    writers = []

    async def connect(source):
        port = urlsplit(relay.url).port
        reader, writer = await asyncio.open_connection("127.0.0.1", port, local_addr=(source, 0))
        writers.append(writer)
        return reader, writer

    yield connect
    for writer in writers:
        writer.close()


async def is_served(reader, writer):
    writer.write(b"GET /healthz HTTP/1.1\r\nHost: relay\r\n\r\n")
    with suppress(ConnectionError, asyncio.IncompleteReadError):
        return b"200" in await patiently(reader.readuntil(b"ok\n"))
    return False


async def test_silent_connections_make_way_for_new_ones(pair, knock, lower):
    lower("PLAIN_CONNECTIONS_PER_ADDRESS", 2)
    lower("PLAIN_CONNECTIONS", 5)
    proxys = [await knock("127.0.0.1") for _ in range(3)]
    crowd = [await knock("127.0.0.2") for _ in range(4)]
    assert [await is_served(*each) for each in proxys + crowd] == [True] * 3 + [False, False, True, True]
    assert await is_served(*await knock("127.0.0.3"))
    assert [await is_served(*each) for each in proxys] == [False, True, True]
    await pair[0].send(pair[1])


async def test_a_request_that_never_ends_is_cut_off(knock, lower):
    lower("LOGIN_TIMEOUT", 100)
    reader, writer = await knock("127.0.0.1")
    writer.write(b"GET /healthz HTTP/1.1\r\n")
    async with asyncio.timeout(10):  # sooner than aiohttp would give up on it
        with suppress(ConnectionError):
            assert await reader.read() == b""


async def test_a_frame_that_is_nested_too_deep_ends_the_connection(pair):
    def sync(depth):
        head = b'{"t":"sync","x":%s%s}' % (b"[" * (depth - 1), b"]" * (depth - 1))
        return len(head).to_bytes(4) + head

    link = pair[0].link
    await link.socket.send(sync(limits.MAX_JSON_DEPTH))
    assert isinstance(await link.ask(wire.Sync()), wire.Ok)
    await link.socket.send(sync(limits.MAX_JSON_DEPTH + 1))
    assert "nested" in (await link.ended()).message


def test_depth_is_that_of_the_structure_whatever_the_strings_hold():
    chance = random.Random(5)

    def text():
        return "".join(chance.choices('[]{}"\\a', k=chance.randrange(6)))

    for depth in [1, *range(limits.MAX_JSON_DEPTH - 1, limits.MAX_JSON_DEPTH + 3), 200] * 30:
        value = ["[" * 100, text()]
        for _ in range(depth - 1):
            value = chance.choice([[text(), [], value], {text(): value, "b": {}}])
        if depth <= limits.MAX_JSON_DEPTH:
            assert decode(json.dumps(value).encode(), object) == value
        else:
            with pytest.raises(Malformed, match="nested"):
                decode(json.dumps(value).encode(), object)
