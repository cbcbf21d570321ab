"""`longwire repair`: two histories of the account in plain words, and a person's choice between them."""

from typing import get_args

from host_agent.base.channel import Json
from host_agent.base.clock import rfc3339
from host_agent.link.fork_repair import ForkRepair
from host_agent.link.parts import LinkParts
from host_agent.link.relay_link import LINK
from host_agent.operations.call import Answer, Call
from shared.errors import LongwireError
from shared.fork import Fork, Side
from shared.roster import (
    Entry,
    HostAdded,
    HostRenamed,
    HostRevoked,
    InviteCancelled,
    InviteOpened,
    Repaired,
    Roster,
)

_SIDES: tuple[Side, ...] = get_args(Side)
_SHOWN = 20  # entries of each history, in text


class Repairing:
    def __init__(self, network: LinkParts) -> None:
        self._account = network.account
        self._link = network.link
        self._sealer = network.sealer
        self._events = network.events
        self._repair = ForkRepair(network.account, network.link, network.incidents)

    async def run(self, call: Call, keep: Side | None, yes: bool) -> Answer:
        history = await self._other_history()
        if history is None:
            return self._agreement()
        if not history.is_active(self._account.keys.host_id):
            return await self._as_outsider(call, history, keep, yes)
        story = _Story(self._account.fork_with(history))
        if keep is None:
            choices = "\n\n".join(f"With --keep {side}:\n{story.outcome_text(side)}" for side in _SIDES)
            result = story.as_json() | {"state": "forked", "text": f"{story.text()}\n\n{choices}"}
            return Answer(
                result, hint="Nothing was changed. Choose with `longwire repair --keep here|relay`."
            )
        survivors, outcome = story.fork.survivors(keep), story.outcome_text(keep)
        if self._account.keys.host_id not in {member.id for member in survivors}:
            raise LongwireError(
                "not_allowed",
                "This host joined through a revoked one. Run `longwire repair` on another host.",
            )
        await call.confirm(f"{story.text()}\n\nWith --keep {keep}:\n{outcome}\nRepair it so?", yes=yes)
        result = story.outcome(keep) | {"state": "repaired", "kept": keep, "text": f"Repaired.\n{outcome}"}
        await self._repair.carry_out(survivors)
        await self._events.until(lambda: self._link.connection, LINK, timeout=10)
        return Answer(result, hint="The other hosts that stay follow by themselves, within 30 seconds.")

    async def _other_history(self) -> Roster | None:
        """The relay's, as of now. None if it is this host's own."""
        self._account.check_member()
        await self._link.sync()
        if self._link.state == "disconnected":
            await self._link.restart()
            await self._link.first_try(30)
        if self._link.problem and self._link.problem.code == "roster_forked":
            return self._link.other_history
        await self._link.require()
        return None

    def _agreement(self) -> Answer:
        names = [self._account.name_of(host) for host in self._sealer.dissenters()]
        if not names:
            text = "This host and the relay have the same history. There is nothing to repair."
            return Answer({"state": "whole", "text": text})
        raise LongwireError(
            "relay_misbehaved",
            f"The relay gives this host its own history, but another to {', '.join(names)}. If `longwire "
            "repair` there finds no fork either, the relay serves two, and may be hiding a revocation. Have "
            "its operator put that right, and run this again. `longwire revoke` holds here meanwhile.",
            hosts=names,
        )

    async def _as_outsider(self, call: Call, history: Roster, keep: Side | None, yes: bool) -> Answer:
        """Only a host of the relay's history may add to it."""
        story = _Story(self._account.fork_with(history)) if history else None
        text = (
            f"{story.text()}\n\nThis host is revoked in the relay's history, and a revocation stands."
            if story
            else "The relay says that it holds another history, in which this host never joined.\n"
            "To keep it in the account, run `longwire repair --keep here` on a host that shares its history."
        )
        if keep is None:
            hint = "`longwire repair --keep relay` leaves the account, so that this host can enroll anew."
            return Answer(
                (story.histories() if story else {}) | {"state": "outside", "text": text}, hint=hint
            )
        if keep == "here":
            raise LongwireError("not_allowed", f"{text}\nHere, only --keep relay is possible.")
        await call.confirm(f"{text}\nLeave the account? This host keeps its agents and history.", yes=yes)
        self._account.deny(self._account.keys.host_id)
        await self._link.close()
        return Answer(
            {"state": "left", "text": "This host has left the account."},
            hint="To join again, run `longwire invite` on another host and `longwire enroll` here.",
        )


class _Story:
    def __init__(self, fork: Fork) -> None:
        self.fork = fork
        self._members = fork.here.members | fork.relay.members
        self._distrusted = {"here": fork.relay.revoked(), "relay": fork.shut_out()}

    def as_json(self) -> Json:
        return self.histories() | {"keep": {side: self.outcome(side) for side in _SIDES}}

    def histories(self) -> Json:
        return {"shared": self.fork.shared} | {
            side: [self._entry(side, entry) for entry in self.fork.entries_of(side)] for side in _SIDES
        }

    def text(self) -> str:
        lines = [f"The account has two histories, which part after entry {self.fork.shared}."]
        for side, title in zip(_SIDES, ("Only here:", "Only on the relay:"), strict=True):
            entries = self.histories()[side]
            lines += ["", title, *(f"  {each['time'][:19]}  {each['text']}" for each in entries[:_SHOWN])]
            lines += [f"  and {len(entries) - _SHOWN} more, which --json shows"] * (len(entries) > _SHOWN)
        return "\n".join(lines)

    def outcome(self, keep: Side) -> Json:
        fork = self.fork
        staying = {member.id for member in fork.survivors(keep)}
        leaving = {member.id for member in (*fork.here.active(), *fork.relay.active())} - staying
        revoked = leaving & (fork.shut_out() | fork.relay.revoked())
        groups = {"hosts": staying, "revoked": revoked, "enroll_anew": leaving - revoked}
        return {
            group: [{"id": id, "name": member.name} for id, member in self._members.items() if id in hosts]
            for group, hosts in groups.items()
        }

    def outcome_text(self, keep: Side) -> str:
        labels = {"hosts": "stay", "revoked": "stay out", "enroll_anew": "must enroll anew"}
        return "\n".join(
            f"  {labels[group]}: {', '.join(self._name(host['id']) for host in hosts)}"
            for group, hosts in self.outcome(keep).items()
            if hosts
        )

    def _entry(self, side: Side, entry: Entry) -> Json:
        if isinstance(entry, HostAdded):
            roster = self.fork.here if side == "here" else self.fork.relay
            by = roster.members[entry.keys.host_id].invited_by or ""
        else:
            by = entry.by
        is_suspect = by in self._distrusted[side]
        doubt = f" The other history shuts {self._members[by].name} out." if is_suspect else ""
        return {
            "type": entry.__struct_config__.tag,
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
