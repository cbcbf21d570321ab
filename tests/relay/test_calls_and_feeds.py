"""Presence, packets and feeds."""

import asyncio

from shared import limits, wire
from shared.keys import Purpose
from shared.names import new_id
from tests.support.wire_client import eventually


def records(host):
    return [(record.key, record.value) for frame in host.link.all(wire.Records) for record in frame.records]


async def publish(host, reset=False, **values):
    request = wire.Publish(
        feed="agents", records=[wire.Record(*item) for item in values.items()], reset=reset
    )
    return await host.link.ask(request)


async def test_presence_follows_connections(pair):
    laptop, gpu = pair
    first = laptop.session_of(gpu)
    await laptop.see_off(gpu)
    await gpu.login()
    assert await eventually(lambda: laptop.session_of(gpu)) != first


async def test_a_lease_that_nobody_renews_runs_out(pair, redis_server):
    laptop, gpu = pair
    await laptop.see_off(gpu)
    key = f"lw:1:{{{gpu.roster.account}}}:presence"
    for lease_end, online in ((2**50, True), (1, False)):
        redis_server.command("HSET", key, gpu.id, f"1 {lease_end} {new_id()} {new_id()}")
        await eventually(lambda: bool(laptop.session_of(gpu)) == online)  # noqa: B023
        assert (await laptop.link.submit(laptop.envelope(gpu))).receiver_online == online


async def test_only_another_instance_is_reported_as_superseding(pair):
    laptop, gpu = pair
    for instance, code in ((gpu.instance, "retry"), (new_id(), "superseded")):
        earlier = gpu.link
        await gpu.login(instance=instance)
        assert (await earlier.ended()).code == code
        assert (await laptop.link.submit(laptop.envelope(gpu))).receiver_online


async def test_packets_keep_their_order_beyond_the_limit_on_requests(pair):
    laptop, gpu = pair
    sizes = [limits.CHUNK, *range(3 * limits.MAX_REQUESTS), limits.CHUNK]
    packets = [laptop.envelope(gpu, bytes(size), purpose=Purpose.CALL) for size in sizes]
    answers = [await laptop.link.start(wire.Packet(), packet) for packet in packets]
    assert all(isinstance(answer, wire.Ok) for answer in await asyncio.gather(*answers))
    await eventually(lambda: len(gpu.link.all(wire.Packet)) == len(packets))
    assert [blob for frame, blob in gpu.link.pushes if isinstance(frame, wire.Packet)] == packets


async def test_a_packet_needs_an_honest_sender_and_a_receiver_that_is_online(pair):
    laptop, gpu = pair
    packet = laptop.envelope(gpu)
    assert (await gpu.link.ask(wire.Packet(), packet)).code == "not_allowed"
    assert (await laptop.link.ask(wire.Packet(), packet + b"x")).code == "too_large"
    assert (await laptop.link.ask(wire.Packet(), packet[:-1])).code == "malformed"
    await laptop.see_off(gpu)
    assert (await laptop.link.ask(wire.Packet(), packet)).code == "host_unreachable"
    await laptop.revoke(gpu)
    assert (await laptop.link.ask(wire.Packet(), packet)).code == "host_revoked"


async def test_packets_that_nobody_takes_are_bounded_and_expire(pair, redis_server):
    laptop, gpu = pair
    await laptop.see_off(gpu)
    prefix = f"lw:1:{{{gpu.roster.account}}}:"
    redis_server.command("HSET", prefix + "presence", gpu.id, f"1 {2**50} {new_id()} {new_id()}")
    packet = laptop.envelope(gpu)
    answers = [await laptop.link.start(wire.Packet(), packet) for _ in range(limits.CALL_BACKLOG + 1)]
    *taken, last = await asyncio.gather(*answers)
    assert all(isinstance(answer, wire.Ok) for answer in taken) and last.code == "host_unreachable"
    assert 0 < redis_server.command("PTTL", f"{prefix}packets:{gpu.id}") <= limits.CALL_TTL
    await gpu.login()
    assert not gpu.link.all(wire.Packet)


async def test_a_follower_gets_the_latest_values_of_others_and_then_each_change(pair):
    laptop, gpu = pair
    await publish(laptop, a=b"old", b=b"1")
    await publish(gpu, own=b"1")
    await publish(laptop, a=b"new")
    await gpu.link.ask(wire.Follow(feed="agents"))
    assert records(gpu) == [("b", b"1"), ("a", b"new")]
    await publish(laptop, c=b"")
    await gpu.link.pushed(wire.Records, lambda frame: frame.host == laptop.id and frame.records[0].key == "c")


async def test_following_resumes_from_a_cursor(pair):
    laptop, gpu = pair
    await publish(laptop, a=b"1")
    await gpu.link.ask(wire.Follow(feed="agents"))
    cursor = gpu.link.all(wire.Records)[-1].cursor
    await publish(laptop, b=b"2")
    for start, expected in ((cursor, [("b", b"2")]), (2**53, [("a", b"1"), ("b", b"2")])):
        await gpu.login()
        await gpu.link.ask(wire.Follow(feed="agents", cursor=start))
        assert records(gpu) == expected


async def test_a_reset_drops_only_the_publishers_keys(world, relay):
    laptop, gpu, reader = await world.account(relay, "laptop", "gpu", "reader")
    await publish(laptop, a=b"1", b=b"1")
    await publish(gpu, a=b"2")
    await publish(laptop, reset=True, c=b"3")
    await reader.link.ask(wire.Follow(feed="agents"))
    assert records(reader) == [("a", b"2"), ("c", b"3")]


async def test_publishes_keep_their_order_and_large_records_fit_in_frames(pair):
    laptop, gpu = pair
    published = [wire.Record(f"k{n}", bytes([n]) * limits.MAX_RECORD) for n in range(40)]
    answers = [await laptop.link.start(wire.Publish(feed="agents", records=[each])) for each in published]
    await asyncio.gather(*answers)
    await gpu.link.ask(wire.Follow(feed="agents"))
    assert records(gpu) == [(each.key, each.value) for each in published]


async def test_a_feed_that_is_read_once_comes_whole_and_is_not_followed(pair):
    laptop, gpu = pair
    keys = [str(number) for number in range(300)]  # more than one page
    await laptop.link.ask(wire.Publish(feed="copy", records=[wire.Record(key, b"x") for key in keys]))
    assert isinstance(await gpu.link.ask(wire.Follow(feed="copy", once=True)), wire.Ok)
    await laptop.link.ask(wire.Publish(feed="copy", records=[wire.Record("later", b"x")]))
    await gpu.link.ask(wire.Sync())
    assert [record.key for page in gpu.link.all(wire.Records) for record in page.records] == keys
