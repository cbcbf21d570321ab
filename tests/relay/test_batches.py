"""Requests that share a script get the answers that they would get one by one."""

import asyncio
import math

import pytest

from relay import metrics
from relay.connection.lazy_lock import LazyLock
from relay.store import feeds, keys, sweeper
from relay.store.mailbox import Mailbox
from shared import limits, wire
from shared.envelope import read_header
from shared.wire import ClaimResult, Fate
from tests.support.wire_client import eventually, patiently, sent


@pytest.fixture
def relay(inner_relay):
    """It shares this loop, so all that a test writes without waiting reaches it in one piece."""
    return inner_relay


@pytest.fixture
def batches(monkeypatch):
    sizes = []

    def counted(real):
        return lambda mailbox, items: sizes.append(len(items)) or real(mailbox, items)

    monkeypatch.setattr(Mailbox, "store", counted(Mailbox.store))
    monkeypatch.setattr(Mailbox, "claim", counted(Mailbox.claim))
    monkeypatch.setattr(feeds, "publish", counted(feeds.publish))
    return sizes


async def together(host, *requests):
    answers = [await host.link.start(*request) for request in requests]
    return await patiently(asyncio.gather(*answers))


def submit(envelope, tracked=True):
    return wire.Submit(tracked=tracked), envelope


def claim(envelope, token):
    header = read_header(envelope)[0]
    return (wire.Claim(header.sender, header.id, token * 32),)


def outcomes(answers):
    return [getattr(answer, "code", type(answer).__name__) for answer in answers]


async def test_repeats_refusals_and_rival_claims_within_one_batch(pair, batches, lower, redis_server):
    laptop, gpu = pair
    lower("MAILBOX_MESSAGES", 2)
    first, second, third = (laptop.envelope(gpu) for _ in range(3))
    late, own = laptop.envelope(gpu, lifetime=-limits.HOUR), laptop.envelope(laptop)
    stored = await together(laptop, *map(submit, (first, late, first, second, third, second, own)))
    assert outcomes(stored) == ["Stored", "expired", "Stored", "Stored", "mailbox_full", "Stored", "Stored"]
    assert await gpu.link.deliveries(2) == [first, second]

    rivals = [(first, "a"), (first, "b"), (third, "a"), (first, "a"), (second, "b")]
    results = [answer.result for answer in await together(gpu, *(claim(*each) for each in rivals))]
    won = ClaimResult.WON
    assert results == [won, ClaimResult.TAKEN, ClaimResult.UNKNOWN, won, won]
    assert batches == [6, 1, 5]
    assert await laptop.fates(first, third, first, own) == [
        Fate.CLAIMED,
        Fate.UNKNOWN,
        Fate.CLAIMED,
        Fate.WAITING,
    ]

    await laptop.link.ask(wire.Forget(sent(own, first, own, second)))
    state = redis_server.command("HGETALL", keys.of(laptop.roster.account, "state"))
    assert {value for name, value in state.items() if b"bytes" in name or b"sent" in name} == {b"0"}
    assert not redis_server.command("KEYS", keys.of(laptop.roster.account, "fate*"))


async def test_a_receipt_takes_no_message_with_it_into_a_full_redis(pair, redis_server, request):
    laptop, gpu = pair
    request.addfinalizer(lambda: redis_server.command("CONFIG", "SET", "maxmemory", 0))
    redis_server.command("CONFIG", "SET", "maxmemory", 1)
    requests = [submit(laptop.envelope(gpu), tracked) for tracked in (False, True, True, False)]
    assert outcomes(await together(laptop, *requests)) == ["Stored", "retry", "retry", "Stored"]


async def test_feeds_that_are_read_together_all_come_whole_and_in_order(pair):
    laptop, gpu = pair
    sizes = {"many": [1] * 400, "large": [limits.MAX_RECORD] * 6} | {f"small-{n}": [1] for n in range(20)}
    for feed, lengths in sizes.items():
        records = [wire.Record(str(key), bytes(length)) for key, length in enumerate(lengths)]
        await laptop.link.ask(wire.Publish(feed, records))
    assert set(outcomes(await together(gpu, *((wire.Follow(feed),) for feed in sizes)))) == {"Ok"}
    for feed, lengths in sizes.items():
        heard = [
            record.key for page in gpu.link.all(wire.Records) if page.feed == feed for record in page.records
        ]
        assert heard == [str(key) for key in range(len(lengths))]


@pytest.fixture
def frequent_sweeps(monkeypatch, redis_server):
    redis_server.command("FLUSHALL")
    monkeypatch.setattr(sweeper, "_INTERVAL", 0.02)


async def test_the_queue_is_reported_without_the_accounts_that_fail(
    frequent_sweeps, world, relay, redis_server
):
    def gauge(name):
        return getattr(metrics, name).collect()[0].samples[0].value

    [broken], [sound] = await world.account(relay, "broken"), await world.account(relay, "sound")
    redis_server.command("SET", keys.of(broken.roster.account, "departed"), "of the wrong type")
    await sound.send(sound)
    names = ("accounts", "accounts_unswept", "queued_envelopes")
    await eventually(lambda: [gauge(name) for name in names] == [2, 1, 1])
    redis_server.command("SET", keys.ACCOUNTS, "of the wrong type")
    await eventually(lambda: math.isnan(gauge("queued_envelopes")))
    redis_server.command("FLUSHALL")


async def test_a_lock_stays_fair_when_a_waiter_is_cancelled():
    lock, held = LazyLock(), []

    async def hold(name):
        async with lock:
            held.append(name)
            await asyncio.sleep(0)
            held.append(name)

    async with lock:
        waiters = [asyncio.create_task(hold(name)) for name in "abc"]
        await asyncio.sleep(0)
    waiters[0].cancel()
    await asyncio.wait([*waiters, asyncio.create_task(hold("d"))])
    assert "".join(held) == "bbccdd" and not hasattr(lock, "_lock")


async def test_publishes_in_one_batch_keep_their_order_and_share_the_limits(
    pair, batches, lower, redis_server
):
    laptop, gpu = pair
    lower("ACCOUNT_FEEDS", 2)
    redis_server.command("HSET", keys.of(laptop.roster.account, "quota"), "feed_bytes", 4000)

    def publish(feed, key, size, reset=False):
        return (wire.Publish(feed, [wire.Record(key, bytes(size))], reset),)

    answers = await together(
        laptop,
        publish("one", "dropped", 2000),
        (wire.Follow("one"),),
        publish("two", "too-much", 2000),
        publish("one", "a", 1, reset=True),
        publish("two", "b", 2000),
        publish("three", "c", 1),
        publish("one", "d", 2),
    )
    assert outcomes(answers) == ["Ok", "Ok", "feed_full", "Ok", "Ok", "feed_full", "Ok"]
    assert batches == [6]
    await together(gpu, *((wire.Follow(feed),) for feed in ("one", "two", "three")))
    pages = {page.feed: page for page in gpu.link.all(wire.Records)}
    found = {feed: [(each.key, len(each.value)) for each in page.records] for feed, page in pages.items()}
    assert found == {"one": [("a", 1), ("d", 2)], "two": [("b", 2000)]}
    assert pages["one"].cursor == pages["two"].cursor + 1
