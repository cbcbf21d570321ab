"""Storing, delivering, claiming and expiring envelopes."""

import asyncio
import random

import msgspec

from shared import limits, wire
from shared.codec import pack, split
from shared.envelope import read_header, unseal
from shared.keys import SEAL_OVERHEAD, Purpose
from shared.wire import ClaimResult, Fate
from tests.support.wire_client import BRIEF, eventually, now, sent

LARGE = random.Random(0).randbytes(3 * limits.CHUNK)


def altered(envelope, **changes):
    header = msgspec.structs.replace(read_header(envelope)[0], **changes)
    return pack(header, split(envelope)[1])


async def outlive(envelope):
    await eventually(lambda: now() > read_header(envelope)[0].deadline)


def stored_keys(redis_server, host, pattern="*"):
    prefix = f"lw:1:{{{host.roster.account}}}:"
    return {key.decode().removeprefix(prefix) for key in redis_server.command("KEYS", prefix + pattern)}


def is_empty(redis_server, host):
    kinds = {key.partition(":")[0] for key in stored_keys(redis_server, host)}
    used = redis_server.command("HGET", f"lw:1:{{{host.roster.account}}}:state", "bytes")
    return kinds <= {"state", "roster", "hosts", "presence", "fate", "fates"} and used in (None, b"0")


async def test_an_envelope_is_delivered_and_claimed_once(pair, redis_server):
    laptop, gpu = pair
    envelope = laptop.envelope(gpu)
    stored = await laptop.link.submit(envelope)
    assert (
        stored.receiver_online and stored.epoch == laptop.welcome.epoch and stored.tick > laptop.welcome.tick
    )
    assert await gpu.link.deliveries(1) == [envelope]
    assert await laptop.fates(envelope) == [Fate.WAITING]
    assert await gpu.claim(envelope, "a" * 32) == ClaimResult.WON
    assert await gpu.claim(envelope, "a" * 32) == ClaimResult.WON
    assert await gpu.claim(envelope, "b" * 32) == ClaimResult.TAKEN
    assert await laptop.fates(envelope) == [Fate.CLAIMED]
    assert is_empty(redis_server, laptop)


async def test_a_backlog_comes_in_order_before_caught_up_and_again_until_claimed(pair):
    laptop, gpu = pair
    await laptop.see_off(gpu)
    backlog = [laptop.envelope(gpu, bytes(n * 20)) for n in range(300)]
    answers = [await laptop.link.start(wire.Submit(), envelope) for envelope in backlog]
    assert not any(stored.receiver_online for stored in await asyncio.gather(*answers))
    await gpu.login()
    assert gpu.link.delivered() == backlog and isinstance(gpu.link.pushes[-1][0], wire.CaughtUp)
    await gpu.claim(backlog[0])
    await gpu.login()
    assert gpu.link.delivered() == backlog[1:]


async def test_submitting_again_changes_nothing(pair, redis_server):
    laptop, gpu = pair
    for count, body in enumerate((b"small", LARGE), 1):
        envelope = await laptop.send(gpu, body)
        assert isinstance(await laptop.link.submit(envelope), wire.Stored)
        await gpu.link.deliveries(count)
        await gpu.claim(envelope)
        assert isinstance(await laptop.link.submit(envelope), wire.Stored)
    await laptop.link.ask(wire.Sync())
    assert len(gpu.link.all(wire.Deliver)) == 2
    assert is_empty(redis_server, laptop)


async def test_the_largest_body_arrives_whole(pair, redis_server):
    laptop, gpu = pair
    body = random.Random(1).randbytes(limits.MAX_BODY)
    envelope = await laptop.send(gpu, body)
    [delivered] = await gpu.link.deliveries(1)
    assert unseal(Purpose.MAIL, delivered, sender=laptop.keys.public, receiver=gpu.keys) == body
    await gpu.claim(envelope)
    assert is_empty(redis_server, laptop)


async def test_a_small_envelope_passes_a_large_one(pair):
    laptop, gpu = pair
    await gpu.close()
    large, small = await laptop.send(gpu, LARGE), await laptop.send(gpu)
    await gpu.login()
    assert await gpu.link.deliveries(2) == [small, large]


async def test_a_host_that_does_not_read_holds_up_nobody_else(world, relay):
    laptop, gpu, stuck = await world.account(relay, "laptop", "gpu", "stuck")
    stuck.link.socket.transport.pause_reading()
    await laptop.send(stuck, bytes(limits.MAX_BODY))
    envelope = await laptop.send(gpu)
    assert await gpu.link.deliveries(1) == [envelope]


async def test_entries_come_before_an_envelope_that_was_sent_under_them(pair):
    laptop, gpu = pair
    await laptop.invite()
    await laptop.send(gpu)
    await gpu.link.deliveries(1)
    kinds = [type(frame) for frame, _ in gpu.link.pushes]
    assert gpu.roster.head == laptop.roster.head and wire.Entries not in kinds[kinds.index(wire.Deliver) :]


async def test_a_host_that_lies_about_size_stores_nothing(pair, redis_server):
    laptop, gpu = pair
    for lie in (
        altered(laptop.envelope(gpu, bytes(1000)), size=SEAL_OVERHEAD),
        altered(laptop.envelope(gpu, LARGE), size=2 * limits.CHUNK),
        altered(laptop.envelope(gpu, LARGE), size=limits.MAX_ENVELOPE),
        laptop.envelope(gpu, bytes(limits.MAX_ENVELOPE)),
    ):
        assert (await laptop.link.submit(lie)).code == "too_large"
    await laptop.link.ask(wire.Sync())
    assert is_empty(redis_server, laptop)


async def test_a_frame_over_the_limit_ends_the_connection(pair):
    laptop, gpu = pair
    assert await laptop.link.ask(wire.Submit(), laptop.envelope(gpu, bytes(limits.MAX_FRAME))) is None
    assert laptop.link.socket.close_code in (1006, 1009)


async def test_an_envelope_in_too_many_chunks_is_refused(pair):
    laptop, gpu = pair
    envelope = laptop.envelope(gpu, bytes(400 * limits.MAX_CHUNKS))
    assert (await laptop.link.submit(envelope, chunk=400)).code == "too_large"


async def test_unfinished_uploads_are_limited_and_end_with_the_connection(pair, redis_server):
    laptop, gpu = pair
    for _ in range(limits.MAX_UPLOADS):
        await laptop.link.start(wire.Submit(), laptop.envelope(gpu, LARGE)[: limits.CHUNK])
    assert (await laptop.link.submit(laptop.envelope(gpu, LARGE))).code == "retry"
    small = await laptop.send(gpu)
    assert await gpu.link.deliveries(1) == [small]
    assert len(stored_keys(redis_server, laptop, "upload:*")) == limits.MAX_UPLOADS
    await laptop.close()
    await eventually(lambda: not stored_keys(redis_server, laptop, "upload:*"))


async def test_a_host_sends_only_as_itself_and_within_its_account(world, relay, pair):
    laptop, gpu = pair
    [outsider] = await world.account(relay, "outsider")
    assert (await gpu.link.submit(laptop.envelope(gpu))).code == "not_allowed"
    assert (await outsider.link.submit(outsider.envelope(gpu))).code == "unknown_host"
    assert (await laptop.link.submit(b"junk")).code == "malformed"
    envelope = await laptop.send(gpu)
    assert await outsider.claim(envelope) == await laptop.claim(envelope) == ClaimResult.UNKNOWN
    await gpu.link.ask(wire.Forget(envelopes=sent(envelope)))
    assert await outsider.fates(envelope) == [Fate.UNKNOWN]
    assert await laptop.fates(envelope) == [Fate.WAITING]


async def test_an_expired_envelope_is_neither_delivered_nor_claimed(pair):
    laptop, gpu = pair
    await gpu.close()
    asked_first, claimed_first = [await laptop.send(gpu, lifetime=BRIEF) for _ in range(2)]
    await outlive(claimed_first)
    await gpu.login()
    assert not gpu.link.delivered()
    assert await laptop.fates(asked_first) == [Fate.EXPIRED]
    assert await gpu.claim(asked_first) == await gpu.claim(claimed_first) == ClaimResult.EXPIRED
    assert await laptop.fates(claimed_first) == [Fate.EXPIRED]


async def test_claims_and_queries_agree_when_they_race_at_the_deadline(pair):
    laptop, gpu = pair
    deadline = now() + 3000
    envelopes = [altered(laptop.envelope(gpu), deadline=deadline + n) for n in range(-20, 20)]
    await asyncio.gather(*(laptop.link.submit(envelope) for envelope in envelopes))
    await asyncio.sleep((deadline - now()) / 1000)  # aims at the race; any timing must give agreement
    early, *claims = await asyncio.gather(laptop.fates(*envelopes), *map(gpu.claim, envelopes))
    await outlive(envelopes[-1])
    for first, claim, final in zip(early, claims, await laptop.fates(*envelopes), strict=True):
        assert (claim == ClaimResult.WON) == (final == Fate.CLAIMED)
        assert first in (Fate.WAITING, final)


async def test_a_claimed_envelope_stays_claimed_past_its_deadline(pair):
    laptop, gpu = pair
    envelope = await laptop.send(gpu, lifetime=BRIEF)
    assert await gpu.claim(envelope) == ClaimResult.WON
    await outlive(envelope)
    assert isinstance(await laptop.link.submit(envelope), wire.Stored)
    assert await laptop.fates(envelope) == [Fate.CLAIMED]
    assert await gpu.claim(envelope) == ClaimResult.WON


async def test_what_was_never_stored_is_expired_only_once_it_can_no_longer_be(pair):
    laptop, gpu = pair
    live, late, ancient = (
        laptop.envelope(gpu, lifetime=n) for n in (limits.HOUR, -1, -limits.FATE_RETENTION)
    )
    assert await laptop.fates(live, late, ancient) == [Fate.UNKNOWN, Fate.EXPIRED, Fate.UNKNOWN]
    assert (await laptop.link.submit(late)).code == "expired"


async def test_a_far_deadline_is_cut_short_but_its_fate_is_not(pair, redis_server):
    laptop, gpu = pair
    await laptop.send(gpu, lifetime=20 * limits.DAY)
    prefix = f"lw:1:{{{laptop.roster.account}}}:"
    [fate] = stored_keys(redis_server, laptop, "fate:*")
    deadline = float(redis_server.command("ZSCORE", prefix + "deadlines", fate.removeprefix("fate:")))
    assert deadline <= now() + limits.MESSAGE_TTL + limits.CLOCK_SKEW
    assert redis_server.command("PTTL", prefix + fate) > limits.FATE_RETENTION + 19 * limits.DAY


async def test_forgetting_frees_envelopes_and_fates(pair, redis_server):
    laptop, gpu = pair
    claimed, waiting = await laptop.send(gpu), await laptop.send(gpu, LARGE)
    await gpu.claim(claimed)
    assert isinstance(await laptop.link.ask(wire.Forget(envelopes=sent(claimed, waiting))), wire.Ok)
    assert is_empty(redis_server, laptop) and not stored_keys(redis_server, laptop, "fate:*")


async def test_storage_is_freed_with_no_host_connected(pair, redis_server):
    laptop, gpu = pair
    await gpu.close()
    envelope = await laptop.send(gpu, LARGE, lifetime=BRIEF)
    await laptop.close()
    await eventually(lambda: is_empty(redis_server, laptop))
    await laptop.login()
    assert await laptop.fates(envelope) == [Fate.EXPIRED]


async def test_revocation_closes_the_host_and_ends_its_mail_both_ways(pair, redis_server):
    laptop, gpu = pair
    claimed, waiting, unsent = await laptop.send(gpu), await laptop.send(gpu, LARGE), laptop.envelope(gpu)
    await gpu.claim(claimed)
    from_gpu = await gpu.send(laptop)
    await gpu.link.ask(wire.Publish(feed="agents", records=[wire.Record("a", b"1")]))
    await laptop.revoke(gpu)

    assert (await gpu.link.ended()).code == "host_revoked"
    assert not gpu.roster.is_active(gpu.id)
    assert await laptop.fates(claimed, waiting, unsent) == [Fate.CLAIMED, Fate.REVOKED, Fate.REVOKED]
    assert (await laptop.link.submit(unsent)).code == "host_revoked"
    assert await laptop.claim(from_gpu) == ClaimResult.EXPIRED
    await eventually(lambda: is_empty(redis_server, laptop))


async def test_a_revoked_host_that_pretends_otherwise_learns_only_of_its_revocation(pair):
    laptop, gpu = pair
    await gpu.close()
    await laptop.revoke(gpu)
    revoked_in = len(laptop.roster)
    await laptop.invite()
    await gpu.dial()
    assert (await gpu.try_login()).code == "host_revoked"
    assert len(gpu.roster) == revoked_in
    assert (await gpu.link.submit(gpu.envelope(laptop))).code == "not_allowed"


async def test_membership_is_checked_on_each_request_even_if_no_wakeup_came(pair, redis_server):
    laptop, gpu = pair
    await gpu.send(laptop)
    await gpu.see_off(laptop)
    redis_server.command("HSET", f"lw:1:{{{gpu.roster.account}}}:hosts", gpu.id, "revoked")
    assert not isinstance(await gpu.link.submit(gpu.envelope(laptop)), wire.Stored)
    assert (await gpu.link.ended()).code == "host_revoked"
    await laptop.login()
    assert not laptop.link.delivered()


async def test_a_host_that_revokes_itself_hears_that_it_worked(pair):
    gpu = pair[1]
    await gpu.revoke(gpu)
    assert (await gpu.link.ended()).code == "host_revoked"


async def test_scripts_are_loaded_again_when_redis_forgets_them(pair, redis_server):
    laptop, gpu = pair
    first = await laptop.send(gpu)
    redis_server.command("SCRIPT", "FLUSH")
    second = await laptop.send(gpu)
    assert await gpu.link.deliveries(2) == [first, second]
