"""The agents and Tasks that a caller can see, as JSON."""

from host_agent.access.party import Party
from host_agent.access.reach import Reach
from host_agent.agents.card import DEFAULT_TASK, Card
from host_agent.agents.directory import Directory
from host_agent.agents.shares import Share, Shares
from host_agent.agents.tasks import Task, TaskStore
from host_agent.base.clock import rfc3339
from host_agent.link.account import HERE, Account
from host_agent.operations.results import Abilities, ListedAgent, ShareView, TaskView
from host_agent.operations.views import Views


class Listing:
    def __init__(
        self, directory: Directory, tasks: TaskStore, reach: Reach, views: Views, account: Account
    ) -> None:
        self._directory = directory
        self._tasks = tasks
        self._reach = reach
        self.withheld = reach.withheld
        self._views = views
        self._account = account

    def cards(self, caller: Party, *, all: bool = False) -> list[Card]:
        own, account = self._reach.card_of(caller), self._account
        cards = [
            card
            for card in self._directory.visible()
            if self._reach.is_listed(own, card)
            and (
                all or not (card.archived or (card.host != HERE and account.state_of(card.host) == "revoked"))
            )
        ]
        return sorted(
            cards, key=lambda card: (card.host != HERE, account.name_of(card.host), card.created_at)
        )

    def agents(self, caller: Party, roles: dict[str, list[str]], *, all: bool = False) -> list[ListedAgent]:
        """`roles` has the roles that each agent holds, by its id."""
        return [self._agent(card, roles.get(card.id, [])) for card in self.cards(caller, all=all)]

    def own_task(self, caller: Party) -> str:
        own = self._reach.card_of(caller)
        return own.task if own else DEFAULT_TASK

    def task(self, caller: Party, task: Task) -> TaskView:
        shares = self._tasks.shares
        return {
            "name": task.id,
            "workspace": task.workspace,
            "agent_count": sum(card.task == task.id for card in self.cards(caller)),
            "role": shares.role_in(task.id),
            "shares": share_views(shares, task.id),
        }

    def _agent(self, card: Card, roles: list[str]) -> ListedAgent:
        why_not = self._reach.why_not(card)
        can: Abilities = {"refer": True, "read": "read" not in why_not, "message": "message" not in why_not}
        return {**self._views.agent(card), "roles": roles, "can": can, "why_not": why_not}


def share_views(shares: Shares, task: str) -> list[ShareView]:
    return [share_view(shares, each) for each in shares.of_task(task) + shares.ending(task)]


def share_view(shares: Shares, share: Share) -> ShareView:
    return {
        "id": share.id,
        "task": share.task,
        "user": share.user,
        "account": share.account,
        "state": share.state,
        "role": share.their_role,
        "expires_at": rfc3339(share.expires) if share.state == "offered" else None,
        "pending": share.state == "ended" and shares.is_pending(share.id),
    }
