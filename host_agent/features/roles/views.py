"""The roles that a caller may see, and how each is shown."""

from host_agent.access.party import Party
from host_agent.access.reach import Reach
from host_agent.base.channel import Json
from host_agent.base.clock import rfc3339
from host_agent.features.roles.roles import Roles
from host_agent.operations.views import Views


class RoleViews:
    def __init__(self, roles: Roles, reach: Reach, views: Views) -> None:
        self._roles = roles
        self._reach = reach
        self._views = views

    def visible_to(self, caller: Party) -> list[Json]:
        own = self._reach.card_of(caller)
        return [
            {
                "role": claim.role,
                "task": claim.task,
                "holder": self._views.party(Party.of(card)),
                "since": rfc3339(claim.claimed_at),
            }
            for claim, card in self._roles.holders().values()
            if self._reach.is_listed(own, card)
        ]
