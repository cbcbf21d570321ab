"""Real accounts against a plain model, over seeded stories of invites, rollbacks, forks and repairs."""

import itertools
import random
from collections import Counter, namedtuple
from contextlib import ExitStack, closing, nullcontext

import pytest

from host_agent.link.account import HERE, Account, Enrollment
from host_agent.store.database import Database
from host_agent.store.events import EventLog
from shared.codec import Malformed
from shared.keys import HostKeys, Signer
from shared.roster import (
    HostAdded,
    HostRevoked,
    InviteCancelled,
    InviteOpened,
    Rejected,
    Repaired,
    Roster,
    entry_hash,
    read_entry,
    sign_entry,
)

Picture = namedtuple("Picture", "active revoked invites inviter token")


def picture(log):
    """The model: what a log means, without any check of it."""
    it = Picture(active=set(), revoked=set(), invites={}, inviter={}, token={})
    for raw in log:
        match entry := read_entry(raw):
            case HostAdded():
                host = entry.keys.host_id
                it.active.add(host)
                it.inviter[host], it.token[host] = it.invites.pop(entry.invite, None), entry.invite
            case InviteOpened():
                it.invites[entry_hash(raw)] = entry.by
            case InviteCancelled():
                del it.invites[entry.invite]
            case HostRevoked():
                it.active.remove(entry.host)
                it.revoked.add(entry.host)
                for name in [name for name, by in it.invites.items() if by == entry.host]:
                    del it.invites[name]
    return it


def is_prefix(one, other):
    return one == other[: len(one)]


def expected_survivors(host, relay_log, keep):
    here, there = picture(host.roster.entries), picture(relay_log)
    spent = set(map(entry_hash, host.roster.entries)) - set(here.invites)

    def is_out_there(it):
        is_new = it in there.inviter and it not in here.inviter
        is_tainted = is_new and (there.token[it] in spent or is_out_there(there.inviter[it]))
        return it in here.revoked or it in host.denied or is_tainted

    def is_out(it):
        is_new = it in here.inviter and it not in there.inviter
        return is_out_there(it) or it in there.revoked or (is_new and is_out(here.inviter[it]))

    return {it for it in (here if keep == "here" else there).active if not is_out(it)}


class Story(ExitStack):
    """The relay is a log. Anyone may write what the log allows, whatever it knows of another history."""

    def __init__(self, seed, folder, seen):
        super().__init__()
        self.random, self.folder, self.seen = random.Random(seed), folder, seen
        self.times = itertools.count()
        self.hosts, self.tokens, self.relay = [], {}, Roster()
        self.refused = {}  # host: all whom it has ever known to be revoked
        self.choices = []  # who gave up which entries
        founder = self.new_host()
        self.write(HostAdded, founder.keys.signer, name="founder", keys=founder.keys.public)
        self.admit(founder)
        self.backups = [list(self.relay.entries)]

    def new_host(self):
        database = self.enter_context(closing(Database(str(self.folder / f"{next(self.times)}.db"))))
        database.execute("PRAGMA synchronous = OFF")
        return Account(database, EventLog(database), str(self.folder / f"{next(self.times)}.keys"))

    def admit(self, host):
        host.enroll(Enrollment("ws://relay", None, b""), Roster(self.relay.entries))
        self.hosts.append(host)
        self.refused[host] = set()

    def write(self, shape, signer, **fields):
        previous = self.relay.head.hash if self.relay else None
        self.relay.append(sign_entry(shape(previous=previous, time=next(self.times), **fields), signer))

    def write_as(self, host, shape, /, **fields):
        is_member = host.keys.host_id in picture(self.relay.entries).active
        with nullcontext() if is_member else pytest.raises(Rejected):
            self.write(shape, host.keys.signer, by=host.keys.host_id, **fields)
        self.seen["an outsider's entry"] += not is_member
        return is_member

    def step(self):
        moves = {self.invite: 6, self.race: 6, self.cancel: 1, self.revoke: 1, self.connect_all: 4}
        moves |= {self.back_up: 2, self.roll_back: 2, self.repair: 4, self.fake_a_repair: 1}
        self.random.choices(list(moves), list(moves.values()))[0](self.random.choice(self.hosts))
        for host in self.hosts:
            model = picture(host.roster.entries)
            assert {member.id for member in host.roster.active()} == model.active
            assert {name for name, it in host.roster.invites.items() if it.state == "open"} == set(
                model.invites
            )
            self.refused[host] |= model.revoked | host.denied
            assert not self.refused[host].intersection(host.peers()), "a revoked host came back"

    def invite(self, host):
        key = Signer(self.random.randbytes(32))
        if self.write_as(host, InviteOpened, key=key.public, expires=0):
            self.tokens[self.relay.head.hash] = key
            self.connect(host)

    def race(self, _):
        if not self.tokens or len(self.hosts) > 7:
            return
        token = self.random.choice(list(self.tokens)[-3:])
        if is_open := token in picture(self.relay.entries).invites:
            winner = self.new_host()
            self.join(winner.keys, token)
            self.admit(winner)
        with pytest.raises(Rejected):
            self.join(HostKeys.generate(), token)
        self.seen["a race" if is_open else "a spent token"] += 1

    def join(self, keys, token):
        self.write(
            HostAdded, self.tokens[token], name=f"host{next(self.times)}", keys=keys.public, invite=token
        )

    def cancel(self, host):
        if invites := list(picture(self.relay.entries).invites):
            self.write_as(host, InviteCancelled, invite=self.random.choice(invites))

    def revoke(self, host):
        if peers := host.peers():
            host.deny(self.random.choice(peers))
            self.connect(host)

    def back_up(self, _):
        self.backups.append(list(self.relay.entries))

    def roll_back(self, _):
        self.relay = Roster(self.random.choice(self.backups[-2:]))
        self.invite(self.random.choice(self.hosts))

    def fork_at(self, host):
        fork = host.fork_with(self.relay)
        ours, theirs = host.roster.entries, self.relay.entries
        assert fork.is_real == (not is_prefix(ours, theirs) and not is_prefix(theirs, ours))
        return fork if fork.is_real else None

    def connect_all(self, _):
        for host in self.random.sample(self.hosts, len(self.hosts) * 3 // 4):
            self.connect(host)

    def connect(self, host):
        if host.is_revoked(HERE):
            return
        if fork := self.fork_at(host):
            with pytest.raises(Malformed):
                host.extend(0, self.relay.entries)
            if not self.follow(host, fork):
                return
        self.relay.extend(0, host.roster.entries)
        host.extend(0, self.relay.entries)
        for denied in sorted(host.denied):
            if self.relay.is_active(denied):
                self.write_as(host, HostRevoked, host=denied)
        host.extend(0, self.relay.entries)

    def follow(self, host, fork):
        me, ours = host.keys.host_id, set(map(entry_hash, host.roster.entries))
        lost = ours - set(map(entry_hash, self.relay.entries))
        choosers = [by for by, raw, dropped in self.choices if raw in self.relay.entries and dropped & lost]
        may_follow = any(by == me or by in host.peers() for by in choosers)
        assert bool(fork.repaired_by()) == may_follow
        if may_follow and self.relay.is_active(me):
            self.adopt(host)
            self.seen["a follower"] += 1
            return True
        self.seen["a distrusted repair" if choosers and not may_follow else "a fork"] += 1
        return False

    def adopt(self, host):
        host.adopt(host.fork_with(Roster(self.relay.entries)))

    def repair(self, host):
        if host.is_revoked(HERE) or not (fork := self.fork_at(host)):
            return
        keep, me = self.random.choice(["here", "relay"]), host.keys.host_id
        expected, survivors = expected_survivors(host, self.relay.entries, keep), fork.survivors(keep)
        assert {member.id for member in survivors} == expected
        inviter = Signer(self.random.randbytes(32))
        steps = iter(lambda: fork.next_entry(survivors, host.keys, inviter, 0), None)
        if not self.relay.is_active(me):
            with pytest.raises(Rejected):
                fork.relay.append(next(steps))
            self.seen["an outsider's repair"] += 1
            return
        before, head = picture(self.relay.entries), host.roster.head
        for raw in steps:
            fork.relay.append(raw)
        self.note_choice(me)
        self.adopt(host)
        after = picture(self.relay.entries)
        assert (after.active, after.invites) == (expected, {})
        assert after.revoked >= before.revoked and self.relay.accounts_for(head)
        assert {me, *host.peers()} == expected
        self.seen[f"keep {keep}"] += 1
        self.seen["a host brought back"] += len(after.active - before.active)
        self.seen["a revocation made again"] += len(before.active & self.refused[host])

    def fake_a_repair(self, host):
        """A host that others know to be revoked would like them to give up that knowledge."""
        for victim in self.hosts:
            is_target = host.keys.host_id in self.refused[victim] and self.fork_at(victim)
            if is_target and self.write_as(host, Repaired, dropped=[victim.roster.head.hash]):
                self.note_choice(host.keys.host_id)
                self.connect(victim)

    def note_choice(self, by):
        raw = self.relay.entries[-1]
        self.choices.append((by, raw, set(read_entry(raw).dropped)))


def test_no_revoked_host_comes_back_and_no_host_changes_history_unasked(tmp_path, monkeypatch):
    seen = Counter()
    for seed in range(10):
        keys = random.Random(seed)
        monkeypatch.setattr("shared.keys.new_seed", lambda keys=keys: keys.randbytes(32))
        (tmp_path / str(seed)).mkdir()
        with Story(f"story {seed}", tmp_path / str(seed), seen) as story:
            for _ in range(100):
                story.step()
    assert len(+seen) == 11, seen
