"""Single faults at an exact step. Each returns the messages that must be delivered in spite of it."""

import asyncio

from tests.properties.simulation import START

DELIVER = b'"t":"deliver"'


async def the_relay_dies_before_the_submission_arrives(world, sender, receiver, send):
    sent = await _held_up(world, sender.up, send)
    world.relay.kill()
    await asyncio.sleep(0.01)
    world.start_relay()
    return [sent]


async def redis_loses_the_envelope(world, sender, receiver, send):
    sent = await _held_up(world, receiver.down, send)
    receiver.process.hang_up()
    world.redis.empty()
    return [sent]


async def the_answer_to_the_claim_is_lost(world, sender, receiver, send):
    sent = await _held_up(world, receiver.up, send)
    receiver.offline = True
    receiver.process.hang_up()
    await asyncio.sleep(1)  # what it wrote still arrives
    receiver.offline = False
    return [sent]


async def the_daemon_dies_as_its_agent_takes_the_message(world, sender, receiver, send):
    sent = send()
    async with asyncio.timeout(5):
        while not sent.is_typed:
            await asyncio.sleep(0.002)
    receiver.process.kill()
    await asyncio.sleep(0.01)
    await receiver.start()
    return [sent]


async def an_envelope_is_overtaken(world, sender, receiver, send):
    receiver.downlink.to_hold_back = DELIVER, 1
    return [send(), send()]


async def an_envelope_comes_after_a_fast_clock_has_skipped_it(world, sender, receiver, send):
    receiver.process.skew = 3
    late = send()
    left = sender.mail.ledger[late.id].deadline / 1000 - START - world.loop.time()
    receiver.downlink.to_hold_back = DELIVER, left - 1
    return [send()]


async def _held_up(world, way, send):
    way.stalled_until = world.loop.time() + 1
    sent = send()
    await asyncio.sleep(0.5)
    return sent


MISHAPS = [
    the_relay_dies_before_the_submission_arrives,
    redis_loses_the_envelope,
    the_answer_to_the_claim_is_lost,
    the_daemon_dies_as_its_agent_takes_the_message,
    an_envelope_is_overtaken,
    an_envelope_comes_after_a_fast_clock_has_skipped_it,
]
