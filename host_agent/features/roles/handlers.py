"""Claiming, releasing and listing roles."""

from host_agent.agents.parts import AgentParts
from host_agent.base.settings import SettingsFile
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
        crew: AgentParts,
        roles: Roles,
        views: RoleViews,
        listing: Listing,
        remote: Remote,
        settings: SettingsFile,
    ) -> None:
        self._crew = crew
        self._roles = roles
        self._listing = listing
        self._views = views
        self._remote = remote
        self._settings = settings

    async def role_claim(self, call: Call, role: str) -> Answer:
        await self._prepare()
        card = self._crew.registry[call.caller.id]
        self._roles.claim(card, role)
        await self._crew.flush()
        await self._remote.sync()
        self._roles.check_holds(card, role)
        held = self._views.visible_to(call.caller)
        return await self._remote.spread(
            next(each for each in held if (each["task"], each["role"]) == (card.task, role))
        )

    async def role_release(self, call: Call, role: str, task: str | None) -> Answer:
        await self._prepare()
        task = task or self._listing.own_task(call.caller)
        claim, _ = self._roles.holders().get((task, role), (None, None))
        if claim is None:
            raise LongwireError(
                "unknown_role", f"Nobody holds {role[:40]!r} in {task[:40]}. See `longwire role list`."
            )
        if not call.caller.is_person and claim.agent != call.caller.id:
            raise LongwireError("not_allowed", "Only its holder, or a person, may release a role.")
        if claim.host != HERE:
            args = {"role": role, "task": task}
            return await self._remote.run(call, claim.host, "role_release", args)
        self._roles.release(claim)
        return await self._remote.spread({"role": role, "task": task, "holder": None})

    async def role_list(self, call: Call) -> Answer:
        await self._prepare()
        return Answer(self._views.visible_to(call.caller))

    async def _prepare(self) -> None:
        if not self._settings.current.roles.enabled:
            raise LongwireError("not_allowed", "Roles are switched off here, by the `roles.enabled` setting.")
        await self._remote.sync()
