"""One run: traffic and faults together, then time to settle. It only records; `judge` draws conclusions."""

import collections
import itertools
import random
import sys
import threading
import time
import traceback

from tests.campaign.faults import KINDS, Missed, Strike, happens
from tests.campaign.judge.checker import idle_lanes
from tests.campaign.traffic import Traffic
from tests.campaign.witnesses import Ears, Eyes

_AT_ONCE = 3  # faults
_SLOW = ("silence", "clone", "snapshot")  # these take a whole host for long, so come in every other round
_MAX_MISSES = 40


def deal(kinds, count, seed):
    """Shuffled rounds, so that every kind comes before any comes again."""
    dice, deck = random.Random(seed), []
    for turn in range(2 * count):
        hand = [kind for kind in kinds if kind not in _SLOW or turn % 2 == 0]
        deck += dice.sample(hand, len(hand))
    return deck[:count]


class Campaign:
    def __init__(self, world, facts, options):
        self._world, self._facts, self._options = world, facts, options
        self._traffic = Traffic(world, facts, options.rate)
        self._ears = Ears(world, self._traffic)
        self._eyes = [Eyes(machine, self._traffic) for machine in world.machines]
        deck = deal(options.kinds, options.faults, facts.seed)
        self._deck = collections.deque((number, kind, 0) for number, kind in enumerate(deck))
        self._over = threading.Event()

    def run(self):
        witnesses = [self._thread(self._listen), *(self._thread(self._watch, each) for each in self._eyes)]
        witnesses += [self._thread(self._take_inbox, machine) for machine in self._world.machines]
        senders = [self._thread(sender.run) for sender in self._traffic.senders.values()]
        self._thread(self._show_progress)
        _join([self._thread(self._strike) for _ in range(_AT_ONCE)])
        self._await_messages(self._options.messages)
        self._traffic.stopping.set()
        _join(senders)
        if self._settle():
            self._try_every_lane()
            self._settle()
        self._over.set()
        _join(witnesses)
        for eyes in self._eyes:
            eyes.look()
        self._ears.read_logs()
        self._facts.mishaps += self._world.mishaps()

    def _strike(self):
        while self._deck and not self._facts.mishaps:
            number, kind, misses = self._deck.popleft()
            self._await_messages((number + 1) * self._options.messages // (self._options.faults + 1))
            dice = random.Random(f"{self._facts.seed} {number} {misses}")
            try:
                KINDS[kind](Strike(kind, self._world, self._facts, dice))
            except Missed:
                if misses < _MAX_MISSES:
                    self._deck.insert(2, (number, kind, misses + 1))
                    time.sleep(0.1 * misses)

    def _await_messages(self, count):
        if not happens(lambda: self._traffic.accepted >= count or self._facts.mishaps, 120 + count):
            self._facts.mishaps.append("the hosts stopped accepting messages")

    def _settle(self):
        """Nothing is restarted or prodded. What is still under way after this has been lost."""

        def is_quiet():
            time.sleep(0.5)
            return all(eyes.look() == 0 for eyes in self._eyes)

        return happens(lambda: self._facts.mishaps or is_quiet(), self._options.settle)

    def _try_every_lane(self):
        """A lane that a fault has stuck for good breaks no promise: all that is sent on it expires."""

        def all_carry():
            for sender, receiver in idle_lanes(self._facts):
                self._traffic.senders[sender].send(receiver)
            return happens(lambda: not idle_lanes(self._facts), self._facts.message_ttl)

        happens(lambda: self._facts.mishaps or all_carry(), self._options.settle)

    def _listen(self):
        while not self._over.wait(0.1):
            self._ears.read_logs()

    def _take_inbox(self, machine):
        while not self._over.wait(0.3):
            self._ears.take_inbox(machine)

    def _watch(self, eyes):
        for glance in itertools.count():
            eyes.look(1500 if glance % 16 == 0 else 80)
            if self._over.wait(0.25):
                return

    def _show_progress(self):
        while not self._over.wait(15):
            print(f"{self._traffic.accepted} messages, {len(self._facts.faults)} faults", file=sys.stderr)

    def _thread(self, work, *args):
        def guarded():
            try:
                work(*args)
            except Exception:
                self._facts.mishaps.append(traceback.format_exc())

        thread = threading.Thread(target=guarded, daemon=True)
        thread.start()
        return thread


def _join(threads):
    for thread in threads:
        thread.join()
