"""`longwire repair`: a person's choice between two histories of the account."""

import asyncio

from host_agent.features.hosts.commands import RepairAccount
from host_agent.features.hosts.fork_story import SIDES, ForkStory
from host_agent.features.hosts.results import RepairDetails, RepairView, TwoHistories
from host_agent.link.account import Account
from host_agent.link.fork_repair import ForkRepair
from host_agent.link.relay_link import LINK, RelayLink
from host_agent.link.sealing import Sealer
from host_agent.operations.call import Answer, Call
from host_agent.store.events import EventLog
from shared.errors import LongwireError
from shared.fork import Side
from shared.roster import Roster


class RepairOperations:
    def __init__(
        self,
        fork_repair: ForkRepair,
        account: Account,
        link: RelayLink,
        sealer: Sealer,
        events: EventLog,
        changing_account: asyncio.Lock,
    ) -> None:
        self._fork_repair = fork_repair
        self._account = account
        self._link = link
        self._sealer = sealer
        self._events = events
        self._changing_account = changing_account

    async def repair(self, call: Call, args: RepairAccount) -> Answer[RepairView]:
        async with self._changing_account:
            return await self._repair(call, args.keep, args.yes)

    async def _repair(self, call: Call, keep: Side | None, yes: bool) -> Answer[RepairView]:
        history = await self._other_history()
        if history is None:
            return self._agreement()
        if not history.is_active(self._account.keys.host_id):
            return await self._as_outsider(call, history, keep, yes)
        story = ForkStory(self._account.fork_with(history))
        if keep is None:
            choices = "\n\n".join(f"With --keep {side}:\n{story.outcome_text(side)}" for side in SIDES)
            details = RepairDetails(keep={side: story.outcome(side) for side in SIDES})
            result: RepairView = {
                **story.histories(),
                **details,
                "state": "forked",
                "text": f"{story.text()}\n\n{choices}",
            }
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
        result = {
            **story.outcome(keep),
            **RepairDetails(kept=keep),
            "state": "repaired",
            "text": f"Repaired.\n{outcome}",
        }
        await self._fork_repair.carry_out(survivors)
        await self._events.until(lambda: self._link.connection, LINK, timeout=10)
        return Answer(result, hint="The other hosts that stay follow by themselves, within 30 seconds.")

    async def _other_history(self) -> Roster | None:
        """The relay's history as of now, or None if it is this host's own."""
        self._account.check_member()
        await self._link.sync()
        if self._link.state == "disconnected":
            await self._link.restart()
            await self._link.first_try(30)
        if self._link.problem and self._link.problem.code == "roster_forked":
            return self._link.other_history
        await self._link.require()
        return None

    def _agreement(self) -> Answer[RepairView]:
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

    async def _as_outsider(
        self, call: Call, history: Roster, keep: Side | None, yes: bool
    ) -> Answer[RepairView]:
        """Only a host of the relay's history may add to it."""
        story = ForkStory(self._account.fork_with(history)) if history else None
        text = (
            f"{story.text()}\n\nThis host is revoked in the relay's history, and a revocation stands."
            if story
            else "The relay says that it holds another history, in which this host never joined.\n"
            "To keep it in the account, run `longwire repair --keep here` on a host that shares its history."
        )
        if keep is None:
            hint = "`longwire repair --keep relay` leaves the account, so that this host can enroll anew."
            histories = story.histories() if story else TwoHistories()
            return Answer({**histories, **RepairDetails(), "state": "outside", "text": text}, hint=hint)
        if keep == "here":
            raise LongwireError("not_allowed", f"{text}\nHere, only --keep relay is possible.")
        await call.confirm(f"{text}\nLeave the account? This host keeps its agents and history.", yes=yes)
        self._account.deny(self._account.keys.host_id)
        await self._link.close()
        return Answer(
            {"state": "left", "text": "This host has left the account."},
            hint="To join again, run `longwire invite` on another host and `longwire enroll` here.",
        )
