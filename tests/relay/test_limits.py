"""Limits that are too large to reach in a test, on a relay in this process that has them lowered."""

import ipaddress

import pytest
from websockets.exceptions import InvalidStatus

from relay.addresses import AddressLimits, client_address
from shared import limits, wire
from tests.support.wire_client import eventually


@pytest.fixture
def relay(inner_relay):
    return inner_relay


@pytest.mark.parametrize(
    ("limit", "value"),
    [("MAILBOX_MESSAGES", 2), ("MAILBOX_BYTES", 3000), ("ACCOUNT_MESSAGES", 2), ("ACCOUNT_BYTES", 3000)],
)
async def test_a_full_mailbox_refuses_until_there_is_room(world, relay, pair, lower, limit, value):
    laptop, gpu = pair
    [neighbour] = await world.account(relay, "neighbour")
    lower(limit, value)
    first, _ = [await laptop.send(gpu, bytes(1000)) for _ in range(2)]
    assert (await laptop.link.submit(laptop.envelope(gpu, bytes(1000)))).code == "mailbox_full"
    start_of_large = laptop.envelope(gpu, bytes(limits.MIB))[: limits.CHUNK]
    assert (await laptop.link.ask(wire.Submit(), start_of_large)).code == "mailbox_full"
    assert isinstance(await laptop.link.submit(first), wire.Stored)
    await neighbour.send(neighbour, bytes(1000))
    await gpu.claim(first)
    await laptop.send(gpu, bytes(1000))
    to_another_host = await gpu.link.submit(gpu.envelope(laptop, bytes(1000)))
    assert isinstance(to_another_host, wire.Stored) == limit.startswith("MAILBOX")


@pytest.mark.parametrize(("limit", "value"), [("FEED_RECORDS", 2), ("ACCOUNT_FEED_BYTES", 800)])
async def test_a_full_feed_takes_replacements_but_no_more(pair, lower, limit, value):
    async def publish(keys, reset=False):
        records = [wire.Record(key, bytes(100)) for key in keys]
        return await pair[0].link.ask(wire.Publish(feed="agents", records=records, reset=reset))

    lower(limit, value)
    assert isinstance(await publish("ab"), wire.Ok)
    assert (await publish("c")).code == "feed_full"
    assert isinstance(await publish("aab"), wire.Ok)
    assert isinstance(await publish("cd", reset=True), wire.Ok)


async def test_feeds_are_limited_in_number(pair, lower):
    link, records = pair[0].link, [wire.Record("a", b"")]
    lower("ACCOUNT_FEEDS", 1)
    await link.ask(wire.Publish(feed="one", records=records))
    await link.ask(wire.Follow(feed="one"))
    assert (await link.ask(wire.Publish(feed="two", records=records))).code == "feed_full"
    assert (await link.ask(wire.Follow(feed="two"))).code == "not_allowed"
    await link.ask(wire.Publish(feed="one", records=[], reset=True))
    assert isinstance(await link.ask(wire.Publish(feed="two", records=records)), wire.Ok)


async def test_waiting_packets_are_limited_in_size(pair, lower):
    laptop, gpu = pair
    lower("CALL_BYTES", 2000)
    assert (
        await laptop.link.ask(wire.Packet(), laptop.envelope(gpu, bytes(2000)))
    ).code == "host_unreachable"
    for count in range(1, 4):
        assert isinstance(await laptop.link.ask(wire.Packet(), laptop.envelope(gpu, bytes(1000))), wire.Ok)
        await eventually(lambda: len(gpu.link.all(wire.Packet)) == count)  # noqa: B023


async def test_a_connection_that_does_not_log_in_is_closed(world, relay, lower):
    lower("LOGIN_TIMEOUT", 1000)
    link = await world.host().dial(relay.url)
    assert "No login" in (await link.ended()).message


async def test_a_stalled_upload_gives_up_its_place(pair, lower):
    laptop, gpu = pair
    lower("MAX_UPLOADS", 1)
    stalled = await laptop.link.start(wire.Submit(), laptop.envelope(gpu, bytes(2000))[:1000])
    await laptop.link.ask(wire.Sync())
    lower("UPLOAD_TIMEOUT", 0)
    await laptop.link.start(wire.Submit(), laptop.envelope(gpu, bytes(2000))[:1000])
    assert (await stalled).code == "retry"


async def test_a_host_that_stops_reading_is_dropped(pair, lower):
    laptop, gpu = pair
    gpu.link.socket.transport.pause_reading()
    lower("SEND_TIMEOUT", 500)
    await laptop.send(gpu, bytes(limits.MAX_BODY))
    await eventually(lambda: not laptop.session_of(gpu))


async def test_connections_are_limited_by_the_address_behind_the_proxy(world, relay, lower):
    def behind(address):
        return world.host(additional_headers={"X-Forwarded-For": address})

    lower("CONNECTIONS_PER_ADDRESS", 1)
    await behind("192.0.2.1").dial(relay.url)
    await behind("192.0.2.2").dial(relay.url)
    with pytest.raises(InvalidStatus, match="429"):
        await behind("192.0.2.3, 192.0.2.1").dial(relay.url)


async def test_attempts_before_login_are_limited(world, relay, lower):
    lower("LOGINS_PER_ADDRESS", 2)
    link = await world.host().dial(relay.url)
    for _ in range(5):  # enough even if the minute turns meanwhile
        if await link.ask(wire.Sync()) is None:
            break
    assert "Too many attempts" in (await link.ended()).message


def test_an_address_gets_its_attempts_and_connections_back(lower):
    lower("LOGINS_PER_ADDRESS", 1)
    lower("CONNECTIONS_PER_ADDRESS", 1)
    addresses = AddressLimits()
    with addresses.connection("a"):
        assert addresses.may_try("a", now=60)
        addresses.count_attempt("a")
        assert not addresses.may_try("a", now=119) and not addresses.has_room("a")
    assert addresses.may_try("a", now=120) and addresses.has_room("a")


@pytest.mark.parametrize(
    ("peer", "forwarded", "expected"),
    [
        ("192.0.2.1", ["192.0.2.9"], "192.0.2.1"),
        ("10.0.0.1", ["192.0.2.9, 192.0.2.1", "10.0.0.2"], "192.0.2.1"),
        ("10.0.0.1", ["nonsense"], "10.0.0.1"),
        ("::ffff:10.0.0.1", ["2001:db8::1:2"], "2001:db8::/64"),
    ],
)
def test_only_our_own_proxies_are_believed(peer, forwarded, expected):
    assert client_address(peer, forwarded, [ipaddress.ip_network("10.0.0.0/8")]) == expected
