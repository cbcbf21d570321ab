"""One seed's story: messages and faults in a random order, with the promises checked after each step."""

import asyncio
import itertools
import random
from collections import Counter
from functools import partial

from host_agent.mail.ledger import MessageChanged
from shared.errors import LongwireError
from shared.status import UNDER_WAY, MessageKind, Reason, Status
from tests.properties.mishaps import DELIVER, MISHAPS
from tests.properties.promises import Broken, Promises, Sent
from tests.properties.simulation import START, Tracebacks, simulated
from tests.properties.world import TTL, Host, World, branch

STEPS = 50
_MOST_TURNS = 100_000  # of the event loop; a story takes a few thousand
# A story has about half of these. With all at once, few messages would get far enough to meet a race.
FAULTS = {
    "cancel": 6,
    "approach_deadline": 3,
    "stall": 4,
    "cut": 2,
    "toggle_offline": 3,
    "toggle_busy": 2,
    "crash": 4,
    "crash_relay": 1,
    "replay": 2,
    "withhold": 2,
    "lose_data": 3,
    "revoke": 1,
}


def play(seed, folder, redis_server) -> Counter:
    """How its messages ended, and which steps it took. Raises `Broken`, with the steps as a note."""
    with simulated(seed) as runner:
        return runner.run(Story(seed).play(folder, redis_server))


class Story:
    def __init__(self, seed):
        self.seed = seed
        self.chance = random.Random(seed)
        self.told = []
        self.counts = Counter()
        self.numbers = itertools.count(1)

    async def play(self, folder, redis_server):
        self.hosts = [Host(name, folder / name, branch(self.chance)) for name in ("ash", "elm", "oak")]
        self.world = World(folder, redis_server, self.hosts)
        self.promises = Promises(self.hosts)
        try:
            with Tracebacks() as tracebacks:
                await self.world.open()
                await self._take_steps()
                await self._come_to_rest()
            assert not tracebacks.texts, tracebacks.texts[0]
            assert self.world.loop.turns < _MOST_TURNS, "something kept the processor busy"
        except Exception as error:
            error.add_note("\n".join([f"seed {self.seed}:", *self.told]))
            raise
        finally:
            await self.world.close()
        endings = (sent.shown[-1] for sent in self.promises.sent.values())
        return self.counts + Counter(f"{status} {reason or ''}".strip() for status, reason in endings)

    async def _take_steps(self):
        chance, world = self.chance, self.world
        weights = {name: weight for name, weight in FAULTS.items() if chance.random() < 0.55}
        weights |= {"send": 12, "reply": 2, "race": 2}
        world.latency, world.repeats = chance.choice([0.01, 0.1, 0.3]), chance.choice([0, 0.3])
        for host in self.hosts:
            host.agent.flakiness = chance.choice([0, 0, 0.3])
            host.skew = host.process.skew = chance.choice([0, chance.uniform(-2, 2)])
        for step in chance.choices(list(weights), list(weights.values()), k=STEPS):
            host = chance.choices(self.hosts, [3, 3, 1])[0]
            if not host.process.alive:
                self._tell(f"{host.name} starts")
                await host.start()
            began = world.loop.time()
            if what := await getattr(self, step)(host):
                self.counts[step] += 1
                self._tell(f"{host.name}: {step} {what}", began)
            self.promises.check()
            await asyncio.sleep(chance.choice([0, 0.2, 1, 4]) * chance.random() * world.latency)
            self.promises.check()

    async def _come_to_rest(self):
        self._tell("the faults stop")
        self.world.latency, self.world.repeats = 0.001, 0
        for host in self.hosts:
            host.database.fuse = host.downlink.to_hold_back = None
            host.offline, host.agent.flakiness = False, 0
            host.agent.set_busy(False)
            if not host.process.alive:
                await host.start()
        await asyncio.sleep(1)
        members = [host for host in self.hosts if host is not self.promises.revoked]
        await self._until(lambda: all(host.network.link.connection for host in members))
        await self._until(self._all_ended)
        # What was called not delivered must stay so for as long as any copy of it could be claimed.
        await asyncio.sleep(TTL + 4)
        await self._until(self._all_ended)
        self.promises.check_at_rest()
        last = [self._send(*pair) for pair in itertools.permutations(members[:2])]
        await self._until(self._all_ended)
        for sent in last:
            if sent.status is not Status.DELIVERED:
                raise Broken("nothing is lost", f"{sent} met no fault")
        await self._survive_a_mishap(*members[:2])

    async def _survive_a_mishap(self, host, other):
        """Expiring is an honest end, so random steps can't show that what went astray is tried again."""
        mishap = MISHAPS[self.seed % len(MISHAPS)]
        self._tell(mishap.__name__)
        survivors = await mishap(self.world, host, other, partial(self._send, host, other))
        await self._until(self._all_ended)
        for sent in survivors:
            if sent.status is not Status.DELIVERED:
                raise Broken("nothing is lost", f"{sent} was given up")

    def _all_ended(self):
        return all(sent.status not in UNDER_WAY for sent in self.promises.sent.values())

    async def _until(self, condition):
        for _ in range(120):
            self.promises.check()
            if condition():
                return
            await asyncio.sleep(1)

    def _tell(self, what, when=None):
        self.told.append(f"{when or self.world.loop.time():8.3f} {what}")

    def _other(self, host):
        return self.chance.choices([other for other in self.hosts if other is not host], [4, 1])[0]

    def _under_way(self):
        return [sent for sent in self.promises.sent.values() if sent.status in UNDER_WAY]

    def _send(self, host, to, answering=None):
        number, post = next(self.numbers), host.mail.mailer
        if answering:
            accept = partial(post.reply, host.party(host), host.mail.ledger[answering.id])
        else:
            accept = partial(post.send, host.party(host), to.party(host), MessageKind.REQUEST)
        try:
            message = host.process.call(accept, f"<{number}>".encode())
        except LongwireError as refusal:
            assert refusal.code == "host_revoked" and self.promises.revoked in (host, to), refusal
            return None
        if message is None:  # it died before it could answer
            return None
        sent = self.promises.sent[message.id] = Sent(number, message.id, host, to)
        return sent

    def _cancel(self, sent):
        mail = sent.sender.mail
        sent.sender.process.call(lambda: mail.withdrawals.withdraw(mail.ledger[sent.id], Reason.CANCELLED))

    def _lose_data(self, how):
        getattr(self.world.redis, how)()
        self.promises.data_was_lost |= how != "back_up"

    async def _revoke(self, host, other):
        """One in a story: two that cross a loss of data fork the roster, which a person must repair."""
        if self.promises.revoked:
            return False
        host.process.call(host.network.account.deny, other.id)
        if not host.process.alive:
            await host.start()
        if host.network.account.is_revoked(other.id):
            self.promises.revoked = other
        return bool(self.promises.revoked)

    # The steps. Each returns what it did, if anything.

    async def send(self, host):
        sent = self._send(host, self._other(host))
        return sent and f"{sent.number} to {sent.receiver.name}"

    async def reply(self, host):
        if not (
            taken := [sent for sent in self.promises.sent.values() if sent.receiver is host and sent.is_typed]
        ):
            return None
        sent = self._send(host, taken[-1].sender, answering=taken[-1])
        return sent and f"{sent.number} to message {taken[-1].number}"

    async def cancel(self, host):
        if theirs := [sent for sent in self._under_way() if sent.sender is host]:
            self._cancel(sent := self.chance.choice(theirs[-3:]))
            return sent.number
        return None

    async def approach_deadline(self, host):
        """Let a receiver come back just as a message expires, so that its claim races the expiry."""
        if not (theirs := [sent for sent in self._under_way() if sent.sender is host]):
            return None
        sent = self.chance.choice(theirs)
        left = host.mail.ledger[sent.id].deadline / 1000 - START - self.world.loop.time()
        await asyncio.sleep(max(0, left - self.chance.uniform(-1, 6) * self.world.latency))
        sent.receiver.offline = False
        sent.receiver.process.call(sent.receiver.network.link.hurry)
        return f"of {sent.number}"

    async def race(self, host):
        """Send a message, hold up its claim or else its receipt, and meanwhile try to end it another way."""
        chance, other = self.chance, self._other(host)
        self.world.redis.back_up()
        if not (sent := self._send(host, other)):
            return None
        until = self.world.loop.time() + TTL + chance.uniform(-1, 1) * self.world.latency

        def hold_receipt(message):
            if message.id == sent.id and message.status is Status.COLLECTED:
                other.up.stalled_until = until

        if (held := chance.choice(["claim", "receipt"])) == "claim":
            other.up.stalled_until = until
        else:
            other.core.events.listen(MessageChanged, lambda event: hold_receipt(event.message))
        await asyncio.sleep(0.5 + 5 * self.world.latency)
        rivals = [rival for rival in ("restore", "cancel", "revoke") if chance.random() < 0.35]
        if "restore" in rivals:
            self._lose_data("restore")
        if "cancel" in rivals:
            self._cancel(sent)
        if "revoke" in rivals:
            await self._revoke(host, other)
        self.promises.check()
        await asyncio.sleep(chance.choice([1, TTL]))
        return f"the {held} of {sent.number} to {other.name} against {rivals or 'expiry'}"

    async def stall(self, host):
        way = self.chance.choice(["up", "down"])
        seconds = self.chance.choice([1, TTL]) * self.chance.uniform(0.7, 1.2)
        getattr(host, way).stalled_until = self.world.loop.time() + seconds
        return f"{way} for {seconds:.2f}"

    async def cut(self, host):
        host.process.hang_up()
        return "its connection"

    async def toggle_offline(self, host):
        host.offline = not host.offline
        host.process.hang_up() if host.offline else host.process.call(host.network.link.hurry)
        return str(host.offline)

    async def toggle_busy(self, host):
        host.agent.set_busy(busy := not host.agent.state.hold)
        return str(busy)

    async def crash(self, host):
        host.database.fuse = self.chance.randrange(8)
        if not host.database.fuse:
            host.process.kill()
        return f"after {host.database.fuse / 2} commits"

    async def crash_relay(self, _):
        self.world.relay.kill()
        await asyncio.sleep(0.01)
        self.world.start_relay()
        return "and start it again"

    async def replay(self, host):
        if frames := [frame for frame in host.downlink.written if DELIVER in frame[:60]]:
            host.downlink.send(self.chance.choice(frames), 0)
        return frames and "an earlier envelope"

    async def withhold(self, host):
        """Let later envelopes overtake the next one."""
        seconds = self.chance.choice([1, 1.5 * TTL])
        host.downlink.to_hold_back = DELIVER, seconds
        return f"an envelope for {seconds}"

    async def lose_data(self, _):
        how = self.chance.choice(["back_up", "back_up", "restore", "restore", "empty", "restart"])
        self._lose_data(how)
        return how

    async def revoke(self, host):
        other = self._other(host)
        return self._under_way() and await self._revoke(host, other) and other.name
