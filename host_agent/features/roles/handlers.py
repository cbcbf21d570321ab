"""Claiming, releasing and listing roles."""

from host_agent.agents.registry import Registry
from host_agent.base.settings import SettingsFile
from host_agent.features.roles.commands import RoleClaim, RoleList, RoleRelease
from host_agent.features.roles.results import ReleasedRole, RoleView
from host_agent.features.roles.roles import Roles
from host_agent.features.roles.views import RoleViews
from host_agent.link.account import HERE
from host_agent.operations.call import Answer, Call
from host_agent.operations.listing import Listing
from host_agent.operations.remote import Remote
from shared.errors import LongwireError


class RoleOperations:
    def __init__(
        self,
        roles: Roles,
        views: RoleViews,
        registry: Registry,
        listing: Listing,
        remote: Remote,
        settings: SettingsFile,
    ) -> None:
        self._roles = roles
        self._views = views
        self._registry = registry
        self._listing = listing
        self._remote = remote
        self._settings = settings

    async def role_claim(self, call: Call, args: RoleClaim) -> Answer[RoleView]:
        await self._prepare()
        card = self._registry[call.caller.id]
        self._roles.claim(card, args.role)
        await self._remote.flush()
        await self._remote.sync()  # another host may have had an earlier claim on its way
        return await self._remote.spread(self._views.view(self._roles.held_by(card, args.role), card))

    async def role_release(self, call: Call, args: RoleRelease) -> Answer[ReleasedRole]:
        await self._prepare()
        role, task = args.role, args.task or self._listing.own_task(call.caller)
        claim, _ = self._roles.holders().get((task, role), (None, None))
        if claim is None:
            raise LongwireError(
                "unknown_role", f"Nobody holds {role[:40]!r} in {task[:40]}. See `longwire role list`."
            )
        if not call.caller.is_person and claim.agent != call.caller.id:
            raise LongwireError("not_allowed", "Only its holder, or a person, may release a role.")
        if claim.host != HERE:
            return await self._remote.forward(call, claim.host, RoleRelease(role=role, task=task))
        self._roles.release(claim)
        return await self._remote.spread(ReleasedRole(role=role, task=task, holder=None))

    async def role_list(self, call: Call, _: RoleList) -> Answer[list[RoleView]]:
        await self._prepare()
        return Answer(self._views.visible_to(call.caller))

    async def _prepare(self) -> None:
        if not self._settings.current.roles.enabled:
            raise LongwireError("not_allowed", "Roles are switched off here, by the `roles.enabled` setting.")
        await self._remote.sync()
