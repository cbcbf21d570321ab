"""This host and its account: enrolling, inviting, revoking, and stopping the daemon."""

import asyncio
import os
from collections.abc import Callable
from functools import partial

from host_agent.agents.card import EXTERNAL
from host_agent.agents.parts import AgentParts
from host_agent.base.channel import Json
from host_agent.base.clock import rfc3339
from host_agent.base.proxies import use_proxy_variables
from host_agent.base.versions import VERSION
from host_agent.features.agents.handlers.lifecycle import what_is_left
from host_agent.features.hosts.repairing import Repairing
from host_agent.link.account import HERE
from host_agent.link.enrollment import Enroller
from host_agent.link.parts import LinkParts
from host_agent.link.relay_link import LINK
from host_agent.operations.arguments import convert
from host_agent.operations.call import Answer, Call
from host_agent.operations.views import Views
from shared.durations import format_duration
from shared.errors import LongwireError
from shared.fork import Side
from shared.names import check_host_name
from shared.roster import Member
from shared.status import AgentStatus

_COST = "Messages from and to it will not be delivered, and its artifacts go with it."
_LAST_ANSWER = 0.2  # seconds for a command to hear, before the daemon starts again


class HostOperations:
    def __init__(
        self, network: LinkParts, crew: AgentParts, views: Views, shut_down: Callable[[], None]
    ) -> None:
        self._account = network.account
        self._link = network.link
        self._events = network.events
        self._incidents = network.incidents
        self._pending = network.pending
        self._repairing = Repairing(network)
        self._enroller = Enroller(network.account, network.database)
        self._membership = network.membership
        self._enrolling = asyncio.Lock()
        self._crew = crew
        self._views = views
        self._shut_down = shut_down

    async def status(self, call: Call) -> Answer:
        await self._link.first_try(2)
        enrollment, problem = self._account.enrollment, self._link.problem
        return Answer(
            {
                "running": True,
                "pid": os.getpid(),
                "host": self._account.name,
                "relay": self._link.state,
                "relay_url": enrollment.url if enrollment else None,
                "problem": problem.as_json()["error"]
                if problem and self._link.state == "disconnected"
                else None,
                "agents": sum(card.status is not AgentStatus.EXITED for card in self._crew.registry.cards()),
                "version": VERSION,
                "incidents": dict(self._incidents.counts),
                "pending": self._pending.texts(),
                "news": [
                    {"code": news.code, "text": news.text, "time": rfc3339(news.time)}
                    for news in self._events.news()
                ],
            }
        )

    async def down(self, call: Call, agents: bool) -> Answer:
        cards = self._crew.registry.cards()
        running = [
            card.id for card in cards if card.status is not AgentStatus.EXITED and card.interface != EXTERNAL
        ]
        hint = None
        if agents:
            await asyncio.gather(*map(self._crew.lifecycle.stop, running))
            hint = what_is_left(self._crew.registry.cards(), self._crew.registry)
            await self._crew.directory.flush()
        asyncio.get_running_loop().call_soon(self._shut_down)
        return Answer(
            {"running": False, "pid": os.getpid(), "agents": 0 if agents else len(running)}, hint=hint
        )

    async def enroll(
        self,
        call: Call,
        token: str,
        name: str | None,
        ca: str | None,
        private_network: bool,
        yes: bool,
        proxies: object,
    ) -> Answer:
        async with self._enrolling:
            is_copy = self._link.clone_guard.has_stood_down
            if proxies is not None and (is_copy or self._link.state in ("none", "revoked")):
                # The daemon may have started before the person found that they need a proxy, or another one.
                use_proxy_variables(convert(proxies, dict[str, str], "The proxy variables"))
            confirm = partial(call.confirm, yes=yes)
            await self._enroller.enroll(
                token, name=name, ca=ca, private_network=private_network, confirm=confirm, is_copy=is_copy
            )
            await self._link.restart()
        if not await self._events.until(lambda: self._link.connection, LINK, timeout=10):
            problem = self._link.problem or LongwireError("relay_unreachable", "The relay is slow to answer.")
            raise LongwireError(
                problem.code, f"This host is enrolled, and keeps trying to connect. {problem.message}"
            )
        await self._meet_online_hosts()
        me = self._views.host(self._account.roster.members[self._account.keys.host_id])
        return Answer(me | {"host": self._account.name, "relay": self._link.state})

    async def invite(self, call: Call, expires: float, replace: str | None, yes: bool) -> Answer:
        old = None if replace is None else await self._replaceable(replace)
        if old and not self._account.is_revoked(old.id):
            question = f"Revoke {old.name} ({old.id[:8]}) now, even if the token is never used? {_COST}"
            await call.confirm(question, yes=yes)
            await self._replaceable(old.id)  # it may have come back while the person thought
        # The invite comes first, so that nobody is revoked for one that is refused.
        token, moment = await self._membership.invite(int(expires * 1000), old.name if old else None)
        hint = f"On the other machine, within {format_duration(expires)}, run: longwire enroll TOKEN"
        if old:
            is_recorded = await self._membership.revoke(old.id)
            state = "are revoked" if is_recorded else "will be revoked once the relay is in reach again"
            hint = f"The old keys of {old.name} {state}. {hint}"
        result = {"token": token, "expires_at": rfc3339(moment), "replaces": old.id if old else None}
        return Answer(result, hint=hint)

    async def host_rename(self, call: Call, name: str) -> Answer:
        was = self._account.name
        check_host_name(name)
        if self._account.enrollment is None:
            raise LongwireError(
                "not_enrolled",
                f"With no account, this host goes by its machine's name, {was}. It takes another with "
                f"`longwire enroll TOKEN --name {name}`.",
            )
        await self._membership.rename(name)
        me = self._views.host(self._account.roster.members[self._account.keys.host_id])
        return Answer(
            me, hint=f"Change `@{was}` in your scripts, and `hosts.{was}` in other hosts' settings."
        )

    async def host_leave(self, call: Call, yes: bool) -> Answer:
        account = self._account
        if self._link.state in ("none", "revoked"):
            raise LongwireError("not_enrolled", "This host is in no account. `longwire enroll` joins one.")
        others = ", ".join(map(account.name_of, account.peers()))
        cost = f"Messages from and to {others} will not be delivered" if others else "It is the last host"
        await call.confirm(f"Leave the account for good? {cost}.", yes=yes)
        recorded = await self._membership.revoke(HERE)
        me = self._views.host(account.roster.members[account.keys.host_id])
        return Answer(me | {"recorded": recorded}, hint=None if recorded else self._left_unheard())

    async def host_takeover(self, call: Call, yes: bool) -> Answer:
        account = self._account
        if not self._link.clone_guard.has_stood_down:
            raise LongwireError(
                "not_allowed", "This host has not stood down for a copy of itself. See `longwire status`."
            )
        cost = "The other stands down, and messages that are under way here become unconfirmed"
        await call.confirm(f"Use this copy as {account.name}? {cost}.", yes=yes)
        self._link.clone_guard.take_over(_LAST_ANSWER)
        me = self._views.host(account.roster.members[account.keys.host_id])
        return Answer(me, hint="`longwire status` shows when it is connected.")

    async def hosts(self, call: Call) -> Answer:
        await self._link.sync()
        account = self._account
        alone = Member(account.keys.host_id, account.name, account.keys.public, None, 0)
        members = list(account.roster.members.values()) or [alone]
        unsure = "This host can't reach the relay, so every other host looks offline from here."
        hint = unsure if self._link.state == "disconnected" else None
        return Answer([self._views.host(member) | self._access(member) for member in members], hint=hint)

    async def revoke(self, call: Call, host: str, invited: bool, yes: bool) -> Answer:
        account = self._account
        await self._link.sync()
        if account.enrollment is None:
            raise LongwireError("not_enrolled", "This host has no account, so there is no host to revoke.")
        account.check_member()
        found = account.find(host)
        member = account.roster.members[account.keys.host_id if found == HERE else found]
        if not account.is_revoked(found):
            what = "this host" if found == HERE else f"{member.name} ({member.id[:8]})"
            await call.confirm(f"Revoke {what} for good? {_COST}", yes=yes)
        guests = self._invited_by(member.id)
        names = ", ".join(map(account.name_of, guests))
        # Shut it out before asking anything more.
        recorded = True if found == HERE else await self._membership.revoke(found)
        if guests and not invited and not yes:
            invited = await call.ask(f"{member.name} invited {names}. Revoke those too?", optional=True)
        for other in [*(guests if invited else ()), *([HERE] if found == HERE else ())]:
            recorded &= await self._membership.revoke(other)
        hints = []
        if not recorded and found == HERE:
            hints.append(self._left_unheard())
        elif not recorded:
            hints.append(
                "The relay is out of reach, so the other hosts trust it until this one is back. "
                f"To be quicker, run `longwire revoke {member.name}` on one that is connected."
            )
        if guests and not invited:
            hints.append(f"It invited {names}. To revoke those too, run this again with --invited.")
        result = dict(self._views.host(account.roster.members[member.id]))
        result |= {"recorded": recorded, "invited": [account.name_of(guest) for guest in guests]}
        return Answer(result, hint=" ".join(hints) or None)

    async def repair(self, call: Call, keep: Side | None, yes: bool) -> Answer:
        async with self._enrolling:
            return await self._repairing.run(call, keep, yes)

    def _access(self, member: Member) -> Json:
        """What it may do here, and what this host may do there."""
        permissions = self._crew.permissions
        return {"access_here": permissions.given(member.id), "access_there": permissions.got(member.id)}

    async def _replaceable(self, name: str) -> Member:
        await self._link.require()
        await self._link.sync()
        host = self._account.find(name)
        if self._account.state_of(host) == "online":
            name = self._account.name_of(host)
            raise LongwireError(
                "not_allowed",
                f"{name} is online, so it has not lost its keys. To replace it anyway, run "
                f"`longwire revoke {name}` first.",
            )
        return self._account.roster.members[host]

    def _invited_by(self, host: str) -> list[str]:
        """Also those that they invited in turn."""
        line = {host}
        for member in self._account.roster.members.values():
            if member.invited_by in line and member.id != self._account.keys.host_id:
                line.add(member.id)
        return [peer for peer in self._account.peers() if peer in line and peer != host]

    async def _meet_online_hosts(self) -> None:
        """They give this host the keys to their directories as soon as they hear of it."""
        await self._link.sync()
        await self._events.until(
            lambda: all(
                self._account.state_of(host) != "online" for host in self._crew.directory.unread_hosts()
            ),
            *self._account.peers(),
            timeout=3,
        )
        await self._crew.directory.flush()

    def _left_unheard(self) -> str:
        if self._link.clone_guard.has_stood_down:
            return f"Only this copy has left. The other stays in the account as {self._account.name}."
        names = [*map(self._account.name_of, self._account.unrecorded_revocations()), self._account.name]
        also = f", and has revoked {', '.join(names[:-1])}" if names[:-1] else ""
        commands = " and ".join(f"`longwire revoke {name}`" for name in names)
        return (
            f"The relay is out of reach, so only this host knows that it has left{also}. "
            f"Run {commands} on another host too."
        )
