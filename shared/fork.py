"""Two histories of one account, and the entries that make one of them again.

A repair never rewrites the relay's log. It appends to it until the hosts are those of the history that a
person chose, and ends with a `Repaired` entry, which lets the hosts on the other history follow. So it takes
no authority beyond a member's, and a revocation in either history stands.
"""

from collections.abc import Collection, Iterator
from typing import Literal

from shared import limits
from shared.codec import Malformed
from shared.keys import HostKeys, Signer
from shared.roster import (
    Entry,
    HostAdded,
    HostRevoked,
    InviteCancelled,
    InviteOpened,
    Member,
    Repaired,
    Roster,
    entry_hash,
    read_entry,
    sign_entry,
)

Side = Literal["here", "relay"]


class Fork:
    """This host's history beside the relay's. `denied` are hosts that it refuses, revoked yet or not."""

    def __init__(self, here: Roster, relay: Roster, denied: Collection[str] = ()) -> None:
        self.here = here
        self.relay = relay
        self._denied = denied
        self.shared = here.shared_with(relay)
        if not self.shared:
            raise Malformed("the roster of another account")

    @property
    def is_real(self) -> bool:
        """Whether the histories diverge, and one is not merely behind the other."""
        return self.shared < min(len(self.here), len(self.relay))

    def entries_of(self, side: Side) -> list[Entry]:
        roster = self.here if side == "here" else self.relay
        return [read_entry(raw) for raw in roster.entries[self.shared :]]

    def shut_out(self) -> set[str]:
        """The hosts that this one must go on refusing under the relay's history.

        They are the hosts that it knows to be revoked, and any that joined the relay's history by an invite
        of one of those, or with a token that this host knows to be spent.
        """
        out = {*self._denied, *self.here.revoked()}
        for member in _newcomers(self.relay, self.here):
            invite = self.here.invites.get(member.invite or "")
            if member.invited_by in out or (invite and invite.state != "open"):
                out.add(member.id)
        return out

    def survivors(self, keep: Side) -> list[Member]:
        """The account's hosts after a repair."""
        out = self.shut_out() | self.relay.revoked()
        for member in _newcomers(self.here, self.relay):
            if member.invited_by in out:
                out.add(member.id)
        roster = self.here if keep == "here" else self.relay
        return [member for member in roster.active() if member.id not in out]

    def repaired_by(self) -> str | None:
        """A host that this one trusts, at which a person has given up this one's history."""
        ours = set(self._branch())
        for entry in self.entries_of("relay"):
            if isinstance(entry, Repaired) and ours.intersection(entry.dropped) and self._trusts(entry.by):
                return entry.by
        return None

    def next_entry(self, survivors: list[Member], me: HostKeys, inviter: Signer, now: int) -> bytes | None:
        """What to append to the relay's history next, which may have grown. None once it is repaired.

        `inviter` is a throwaway key, for the invites that bring back hosts which only this history has.
        """
        relay, by, previous = self.relay, me.host_id, self.relay.head.hash
        wanted = {member.id for member in survivors}
        for member in relay.active():
            if member.id not in wanted:
                return sign_entry(HostRevoked(previous=previous, time=now, by=by, host=member.id), me.signer)
        names = {member.name for member in relay.active()}
        missing = [each for each in survivors if each.id not in relay.members and each.name not in names]
        for name, invite in relay.invites.items():
            if invite.state == "open" and missing and invite.key == inviter.public:
                host = missing[0]
                added = HostAdded(previous=previous, time=now, name=host.name, keys=host.keys, invite=name)
                return sign_entry(added, inviter)
            if invite.state == "open":  # its token may have been spent in the history that is given up
                return sign_entry(InviteCancelled(previous=previous, time=now, by=by, invite=name), me.signer)
        if missing:
            expires = now + limits.INVITE_TTL
            opened = InviteOpened(previous=previous, time=now, by=by, key=inviter.public, expires=expires)
            return sign_entry(opened, me.signer)
        first, *rest = self._branch()
        dropped = [first, *rest[1 - limits.MAX_DROPPED :]]
        last = read_entry(relay.entries[-1])
        if isinstance(last, Repaired) and (last.by, last.dropped) == (by, dropped):
            return None
        return sign_entry(Repaired(previous=previous, time=now, by=by, dropped=dropped), me.signer)

    def _trusts(self, host: str) -> bool:
        return self.here.is_active(host) and host not in self._denied

    def _branch(self) -> list[str]:
        return [entry_hash(raw) for raw in self.here.entries[self.shared :]]


def _newcomers(roster: Roster, other: Roster) -> Iterator[Member]:
    """The members that `other` lacks, in the order in which they joined, so each follows its inviter."""
    return (member for member in roster.members.values() if member.id not in other.members)
