"""Messages a second through one replica, beside XADD and XREAD on the same Redis.

A message counts once it has been submitted, pushed, claimed, receipted, acknowledged and forgotten. Hosts
have as many requests under way as a daemon does, and gather their receipts as it does.
"""

import asyncio
import time
from collections import Counter
from statistics import median

import redis as redis_py
import uvloop
from msgspec import defstruct
from msgspec.json import Decoder

from shared import wire
from shared.keys import SEAL_OVERHEAD
from shared.names import new_id
from tests.benchmarks.measuring import Result, at_least
from tests.benchmarks.rows._crowd import NOISE, LightHost, cpu_seconds, make_accounts, redis_memory, servers
from tests.support.wire_client import eventually, patiently

BODY = 256
BUSY_PAIRS, WINDOW = 16, 32
CALM_PAIRS = 128  # with one message each at a time, so that nothing of a host's is gathered
_LETTER = b"L" + NOISE[: 330 + BODY]  # with the fields that describe it
_RECEIPT, _ACK = 80, 40  # bytes of each in an envelope
_GATHER, _PAGE = 0.002, 200
_read_header = Decoder(defstruct("Header", ["sender", "id", "size"])).decode


class Correspondent(LightHost):
    def __init__(self, *identity):
        super().__init__(*identity)
        self.other = None
        self._unsaid = []
        self._speaking = False

    def say(self, ids):
        self._unsaid += ids
        if not self._speaking and self._unsaid:
            self._speaking = True
            asyncio.get_running_loop().call_later(_GATHER, self._speak)

    def submit_words(self, ids, size, then):
        words = "".join(id.ljust(size) for id in ids).encode()
        self.ask(wire.Submit(), self.envelope(self.other.id, new_id(), words), then)

    def _speak(self):
        ids, self._unsaid = self._unsaid[:_PAGE], self._unsaid[_PAGE:]
        self.speak(ids)

    def has_spoken(self, _):
        self._speaking = False
        self.say([])


class Host(Correspondent):
    """The first of a pair sends, and the second receives."""

    is_sender = False

    def __init__(self, *identity):
        super().__init__(*identity)
        self._unclaimed, self._claiming = [], 0

    async def send(self, count, window, one_at_a_time=False):
        self.is_sender, self._one_at_a_time = True, one_at_a_time
        self._unsent, self._open, self._left = count, set(), count
        self._done = asyncio.Event()
        for _ in range(window):
            self._submit()
        await patiently(self._done.wait())

    def _submit(self, _=None):
        if self._unsent:
            self._unsent -= 1
            self._open.add(id := new_id())
            envelope = self.envelope(self.other.id, id, _LETTER)
            self.ask(wire.Submit(tracked=True), envelope, None if self._one_at_a_time else self._submit)

    def pushed(self, frame, blob):
        if not isinstance(frame, wire.Deliver):
            return
        header = _read_header(blob[4 : 4 + int.from_bytes(blob[:4])])
        if blob.endswith(_LETTER):
            self._unclaimed.append(header.id)
            self._claim()
            return
        self.ask(wire.Claim(header.sender, header.id, header.id))
        if self.is_sender:
            ids = blob[SEAL_OVERHEAD - header.size :].decode().split()
            for id in ids:
                self._open.remove(id)  # fails on a second receipt
            self.say(ids)

    def speak(self, ids):
        if not self.is_sender:
            self.submit_words(ids, _RECEIPT, self.has_spoken)
            return
        forget = wire.Forget([wire.SentEnvelope(self.other.id, id, 0) for id in ids])
        self.submit_words(ids, _ACK, lambda _: self.ask(forget, then=lambda _: self._forgotten(len(ids))))

    def _forgotten(self, count):
        self.has_spoken(None)
        self._left -= count
        if not self._left:
            self._done.set()
        elif self._one_at_a_time:
            self._submit()

    def _claim(self):
        if self._unclaimed and self._claiming < WINDOW:
            self._claiming += 1
            id = self._unclaimed.pop(0)
            self.ask(wire.Claim(self.other.id, id, id), then=lambda answer: self._claimed(id, answer))

    def _claimed(self, id, answer):
        assert answer.result is wire.ClaimResult.WON
        self._claiming -= 1
        self.say([id])
        self._claim()


def streams(redis, count):
    """Messages a second, with as many in each pipeline as the hosts have under way."""
    depth, last, read = BUSY_PAIRS * WINDOW, 0, 0
    with redis_py.Redis.from_url(redis.url, protocol=2) as client:
        began = time.perf_counter()
        for _ in range(count // depth):
            pipeline = client.pipeline(transaction=False)
            for _ in range(depth):
                pipeline.xadd("baseline", {"body": NOISE[:BODY]})
            [(_, entries)] = pipeline.xread({"baseline": last}, count=depth).execute()[-1]
            last, read = entries[-1][0], read + len(entries)
        took = time.perf_counter() - began
        client.delete("baseline")
    assert read == count // depth * depth
    return read / took


async def carry(redis, relay, pairs, count, **how):
    """Messages a second, and the microseconds of CPU that each cost the relay and Redis."""
    before, began = [cpu_seconds(relay), cpu_seconds(redis)], time.perf_counter()
    await asyncio.gather(*(sender.send(count // len(pairs), **how) for sender, _ in pairs))
    rate = count / (time.perf_counter() - began)
    await eventually(lambda: not redis.command("KEYS", "*:deadlines"))
    assert not redis.command("KEYS", "*:fate*") and not any(host.refusals for pair in pairs for host in pair)
    spent = [cpu_seconds(relay) - before[0], cpu_seconds(redis) - before[1]]
    return rate, *(seconds / count * 1e6 for seconds in spent)


async def queue_up(redis, sender, receiver, count):
    """Bytes in Redis for each message that waits."""
    receiver.socket.drop()
    before, answers = redis_memory(redis), Counter()
    for _ in range(count):
        envelope = sender.envelope(receiver.id, new_id(), _LETTER)
        sender.ask(wire.Submit(tracked=True), envelope, lambda answer: answers.update([type(answer)]))
    await eventually(lambda: answers[wire.Stored] == count)
    return (redis_memory(redis) - before) / count, len(envelope)


async def run(redis, relay, rounds):
    pairs = await make_accounts(redis, CALM_PAIRS, 2, Host)
    for sender, receiver in pairs:
        sender.other, receiver.other = receiver, sender
        await asyncio.gather(sender.log_in(relay), receiver.log_in(relay))
    busy, calm, baseline = [], [], []
    await carry(redis, relay, pairs, CALM_PAIRS * 4, window=4)
    for _ in range(rounds):
        baseline.append(streams(redis, 25_600))
        busy.append(await carry(redis, relay, pairs[:BUSY_PAIRS], 12_800, window=WINDOW))
        calm.append(await carry(redis, relay, pairs, 1280, window=1, one_at_a_time=True))
    queued, size = await queue_up(redis, *pairs[0], 10_000)
    for pair in pairs:
        for host in pair:
            host.socket.drop()

    def result(what, samples, target=None):
        rate, in_relay, in_redis = map(median, zip(*samples, strict=True))
        note = f"CPU for each message: {in_relay:.0f} µs in the relay, {in_redis:.0f} µs in Redis"
        return Result(what, rate, "a second", "pipelined XADD and XREAD", median(baseline), target, note)

    return [
        result(f"messages through one replica, from {BUSY_PAIRS} busy hosts", busy, at_least(0.2)),
        result(f"the same from {CALM_PAIRS} hosts that each send one at a time", calm),
        Result(f"Redis memory of a waiting message of {BODY} bytes", queued, "bytes", "its envelope", size),
    ]


def measure(folder, quick):
    with servers(folder) as (redis, relay):
        yield from uvloop.run(run(redis, relay, rounds=1 if quick else 5))
