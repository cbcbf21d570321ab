"""Listing the account's hosts, and saying which of them this one is."""

from host_agent.features.hosts.commands import HostRename, HostTakeover, ListHosts
from host_agent.features.hosts.results import ListedHost
from host_agent.link.account import Account
from host_agent.link.membership import Membership
from host_agent.link.permissions import HostPermissions
from host_agent.link.relay_link import RelayLink
from host_agent.operations.call import Answer, Call
from host_agent.operations.results import HostView
from host_agent.operations.views import Views
from shared.errors import LongwireError
from shared.names import check_host_name
from shared.roster import Member

_LAST_ANSWER = 0.2  # seconds for a command to hear, before the daemon starts again


class IdentityOperations:
    def __init__(
        self,
        account: Account,
        link: RelayLink,
        membership: Membership,
        permissions: HostPermissions,
        views: Views,
    ) -> None:
        self._account = account
        self._link = link
        self._membership = membership
        self._permissions = permissions
        self._views = views

    async def hosts(self, call: Call, args: ListHosts) -> Answer[list[ListedHost]]:
        await self._link.sync()
        account = self._account
        alone = Member(account.keys.host_id, account.name, account.keys.public, None, 0)
        members = list(account.roster.members.values()) or [alone]
        unsure = "This host can't reach the relay, so every other host looks offline from here."
        hint = unsure if self._link.state == "disconnected" else None
        return Answer([self._listed(member) for member in members], hint=hint)

    async def host_rename(self, call: Call, args: HostRename) -> Answer[HostView]:
        was = self._account.name
        check_host_name(args.name)
        if self._account.enrollment is None:
            raise LongwireError(
                "not_enrolled",
                f"With no account, this host goes by its machine's name, {was}. It takes another with "
                f"`longwire enroll TOKEN --name {args.name}`.",
            )
        await self._membership.rename(args.name)
        me = self._views.this_host()
        return Answer(
            me, hint=f"Change `@{was}` in your scripts, and `hosts.{was}` in other hosts' settings."
        )

    async def host_takeover(self, call: Call, args: HostTakeover) -> Answer[HostView]:
        account = self._account
        if not self._link.clone_guard.has_stood_down:
            raise LongwireError(
                "not_allowed", "This host has not stood down for a copy of itself. See `longwire status`."
            )
        cost = "The other stands down, and messages that are under way here become unconfirmed"
        await call.confirm(f"Use this copy as {account.name}? {cost}.", yes=args.yes)
        self._link.clone_guard.take_over(_LAST_ANSWER)
        me = self._views.this_host()
        return Answer(me, hint="`longwire status` shows when it is connected.")

    def _listed(self, member: Member) -> ListedHost:
        here, there = self._permissions.given(member.id), self._permissions.got(member.id)
        return {**self._views.host(member), "access_here": here, "access_there": there}
