"""Two histories of the account in plain words, with what would come of keeping each."""

from typing import get_args

from host_agent.base.clock import rfc3339
from host_agent.features.hosts.results import NamedHost, RepairOutcome, RosterEntryView, TwoHistories
from shared.fork import Fork, Side
from shared.roster import (
    Entry,
    HostAdded,
    HostRenamed,
    HostRevoked,
    InviteCancelled,
    InviteOpened,
    Repaired,
)

SIDES: tuple[Side, ...] = get_args(Side)
_SHOWN = 20  # entries of each history, in text


class ForkStory:
    def __init__(self, fork: Fork) -> None:
        self.fork = fork
        self._members = fork.here.members | fork.relay.members
        self._distrusted = {"here": fork.relay.revoked(), "relay": fork.shut_out()}

    def histories(self) -> TwoHistories:
        return {"shared": self.fork.shared, "here": self._entries("here"), "relay": self._entries("relay")}

    def text(self) -> str:
        lines = [f"The account has two histories, which part after entry {self.fork.shared}."]
        for side, title in zip(SIDES, ("Only here:", "Only on the relay:"), strict=True):
            entries = self._entries(side)
            lines += ["", title, *(f"  {each['time'][:19]}  {each['text']}" for each in entries[:_SHOWN])]
            lines += [f"  and {len(entries) - _SHOWN} more, which --json shows"] * (len(entries) > _SHOWN)
        return "\n".join(lines)

    def outcome(self, keep: Side) -> RepairOutcome:
        fork = self.fork
        staying = {member.id for member in fork.survivors(keep)}
        leaving = {member.id for member in (*fork.here.active(), *fork.relay.active())} - staying
        revoked = leaving & (fork.shut_out() | fork.relay.revoked())
        return {
            "hosts": self._named(staying),
            "revoked": self._named(revoked),
            "enroll_anew": self._named(leaving - revoked),
        }

    def outcome_text(self, keep: Side) -> str:
        outcome = self.outcome(keep)
        groups = {
            "stay": outcome["hosts"],
            "stay out": outcome["revoked"],
            "must enroll anew": outcome["enroll_anew"],
        }
        return "\n".join(
            f"  {label}: {', '.join(self._name(host['id']) for host in hosts)}"
            for label, hosts in groups.items()
            if hosts
        )

    def _named(self, hosts: set[str]) -> list[NamedHost]:
        return [{"id": id, "name": member.name} for id, member in self._members.items() if id in hosts]

    def _entries(self, side: Side) -> list[RosterEntryView]:
        return [self._entry(side, entry) for entry in self.fork.entries_of(side)]

    def _entry(self, side: Side, entry: Entry) -> RosterEntryView:
        if isinstance(entry, HostAdded):
            roster = self.fork.here if side == "here" else self.fork.relay
            by = roster.members[entry.keys.host_id].invited_by or ""
        else:
            by = entry.by
        is_suspect = by in self._distrusted[side]
        doubt = f" The other history shuts {self._members[by].name} out." if is_suspect else ""
        return {
            "type": str(entry.__struct_config__.tag),
            "by": by,
            "time": rfc3339(entry.time),
            "suspect": is_suspect,
            "text": f"{self._name(by)} {self._deed(entry)}.{doubt}",
        }

    def _deed(self, entry: Entry) -> str:
        match entry:
            case HostAdded():
                return f"let {self._name(entry.keys.host_id)} join"
            case InviteOpened():
                return "made an invite"
            case InviteCancelled():
                return "cancelled an invite"
            case HostRevoked():
                return f"revoked {self._name(entry.host)}"
            case HostRenamed():
                return f"took the name {entry.name}"
            case Repaired():
                return "repaired an earlier fork"

    def _name(self, host: str) -> str:
        return f"{self._members[host].name} ({host[:8]})"
