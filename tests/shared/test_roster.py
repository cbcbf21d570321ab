"""The roster against a plain model of its rules, over seeded histories of right and wrong entries."""

import copy
import random
from collections import Counter

import pytest

from shared import limits
from shared.codec import Malformed
from shared.keys import HostKeys, PublicKeys, Signer
from shared.roster import (
    Head,
    HostAdded,
    HostRevoked,
    InviteCancelled,
    InviteOpened,
    Roster,
    entry_hash,
    sign_entry,
)

MAX_HOSTS = 4
MAX_ROSTER = 30
NAMES = "abcdef"


class History:
    """Each move returns an entry, its signer, whether the rules allow it, and its effect on the model."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.people = [HostKeys(self.random.randbytes(32), self.random.randbytes(32)) for _ in range(10)]
        founder = self.people[0]
        first = HostAdded(previous=None, time=0, name="a", keys=founder.public)
        self.roster = Roster([sign_entry(first, founder.signer)])
        self.active = {founder.host_id: "a"}
        self.revoked = set()
        self.invites = {"0" * 64: founder.signer}  # the first was never opened
        self.open = {}  # hash: who opened it

    def step(self):
        move = self.random.choices([self.add, self.invite, self.cancel, self.revoke], [5, 4, 1, 1])[0]
        previous = entry_hash(self.mostly(self.roster.entries[-1:], self.roster.entries))
        entry, signer, allowed, effect = move(previous=previous, time=self.random.randrange(10**6))
        used = self.mostly([signer], [person.signer for person in self.people])
        raw = sign_entry(entry, used)
        allowed = allowed and used is signer and previous == self.roster.head.hash
        before = copy.deepcopy(vars(self.roster))
        if allowed:
            self.roster.append(raw)
            effect(entry_hash(raw))
        else:
            with pytest.raises(Malformed):
                self.roster.append(raw)
            assert vars(self.roster) == before
        return move.__name__, allowed

    def mostly(self, usual, anything):
        return self.random.choice(usual if usual and self.random.random() < 0.85 else anything)

    def someone(self):
        return self.mostly([person for person in self.people if person.host_id in self.active], self.people)

    def add(self, **chain):
        invite, name = self.mostly(list(self.open), list(self.invites)), self.random.choice(NAMES)
        keys = self.random.choice(self.people).public
        allowed = (
            invite in self.open
            and keys.host_id not in {*self.active, *self.revoked}
            and name not in self.active.values()
            and len(self.active) < MAX_HOSTS
        )

        def effect(_):
            assert self.roster.members[keys.host_id].invited_by == self.open.pop(invite)
            self.active[keys.host_id] = name

        return HostAdded(name=name, keys=keys, invite=invite, **chain), self.invites[invite], allowed, effect

    def invite(self, **chain):
        by, key = self.someone(), Signer(self.random.randbytes(32))

        def effect(name):
            self.invites[name], self.open[name] = key, by.host_id

        allowed = by.host_id in self.active and len(self.roster) < MAX_ROSTER
        return InviteOpened(by=by.host_id, key=key.public, expires=0, **chain), by.signer, allowed, effect

    def cancel(self, **chain):
        by, invite = self.someone(), self.mostly(list(self.open), list(self.invites))
        entry = InviteCancelled(by=by.host_id, invite=invite, **chain)
        return (
            entry,
            by.signer,
            by.host_id in self.active and invite in self.open,
            lambda _: self.open.pop(invite),
        )

    def revoke(self, **chain):
        by, host = self.someone(), self.random.choice(self.people).host_id

        def effect(_):
            del self.active[host]
            self.revoked.add(host)
            self.open = {name: inviter for name, inviter in self.open.items() if inviter != host}

        allowed = by.host_id in self.active and host in self.active
        return HostRevoked(by=by.host_id, host=host, **chain), by.signer, allowed, effect


def test_the_roster_accepts_exactly_what_the_rules_allow(monkeypatch):
    monkeypatch.setattr(limits, "MAX_HOSTS", MAX_HOSTS)
    monkeypatch.setattr(limits, "MAX_ROSTER", MAX_ROSTER)
    tried = Counter()
    for seed in range(25):
        history = History(seed)
        roster = history.roster
        for _ in range(100):
            tried[history.step()] += 1
            assert {member.id: member.name for member in roster.active()} == history.active, seed
            assert set(roster.members) - set(history.active) == history.revoked, seed
            assert {name for name, it in roster.invites.items() if it.state == "open"} == set(history.open), (
                seed
            )
        assert vars(Roster(roster.entries)) == vars(roster), seed
    assert len(tried) == 8 and min(tried.values()) >= 10


def test_only_another_history_is_a_contradiction():
    history = History(0)
    while len(history.roster) < 3:
        history.step()
    roster = history.roster
    assert not roster.contradicts(Roster(roster.entries[:2]).head)
    assert not roster.contradicts(Head(4, "f" * 64)) and not roster.contradicts(Head(0, "0" * 64))
    assert roster.contradicts(Head(2, roster.head.hash))


def test_a_host_cannot_add_itself_or_bring_a_weak_key():
    history = History(0)
    roster, (founder, other, *_) = history.roster, history.people
    chain = {"previous": roster.head.hash, "time": 0}
    with pytest.raises(Malformed, match="invite"):
        roster.check(sign_entry(HostAdded(name="b", keys=other.public, **chain), other.signer))
    with pytest.raises(Malformed, match="small order"):
        roster.check(
            sign_entry(InviteOpened(by=founder.host_id, key=bytes(32), expires=0, **chain), founder.signer)
        )
    weak = PublicKeys(other.public.signing, bytes(32))
    with pytest.raises(Malformed, match="small order"):
        Roster([sign_entry(HostAdded(previous=None, time=0, name="a", keys=weak), other.signer)])
