"""The roles that a caller may see, and how each is shown."""

from host_agent.access.party import Party
from host_agent.access.reach import Reach
from host_agent.agents.card import Card
from host_agent.base.clock import rfc3339
from host_agent.features.roles.records import ClaimedRole
from host_agent.features.roles.results import RoleView
from host_agent.features.roles.roles import Roles
from host_agent.operations.views import Views


class RoleViews:
    def __init__(self, roles: Roles, reach: Reach, views: Views) -> None:
        self._roles = roles
        self._reach = reach
        self._views = views

    def visible_to(self, caller: Party) -> list[RoleView]:
        own, held = self._reach.card_of(caller), self._roles.holders().values()
        return [self.view(claim, card) for claim, card in held if self._reach.is_listed(own, card)]

    def view(self, claim: ClaimedRole, holder: Card) -> RoleView:
        return {
            "role": claim.role,
            "task": claim.task,
            "holder": self._views.party(Party.of(holder)),
            "since": rfc3339(claim.claimed_at),
        }
