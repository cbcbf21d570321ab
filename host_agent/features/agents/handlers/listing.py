"""Listing the agents, and telling a caller which one it is."""

from collections.abc import Callable

from host_agent.agents.background_work import BackgroundWork
from host_agent.agents.directory import Directory
from host_agent.features.agents.commands import ListAgents, WhoAmI
from host_agent.features.agents.results import PersonView
from host_agent.link.account import HERE, Account
from host_agent.link.relay_link import RelayLink
from host_agent.operations.call import Answer, Call
from host_agent.operations.listing import Listing
from host_agent.operations.results import AgentView, ListedAgent
from host_agent.operations.views import Views


class ListingOperations:
    def __init__(
        self,
        listing: Listing,
        roles_by_holder: Callable[[], dict[str, list[str]]],
        directory: Directory,
        background_work: BackgroundWork,
        link: RelayLink,
        account: Account,
        views: Views,
    ) -> None:
        self._listing = listing
        self._roles_by_holder = roles_by_holder
        self._directory = directory
        self._background_work = background_work
        self._link = link
        self._account = account
        self._views = views

    async def list_agents(self, call: Call, args: ListAgents) -> Answer[list[ListedAgent]]:
        await self._background_work.drop_ended()
        await self._link.sync()
        unread = ", ".join(map(self._account.name_of, self._directory.unread_hosts()))
        hint = (
            f"The agents of {unread} will show once it has been online since this host joined."
            if unread
            else None
        )
        agents = self._listing.agents(call.caller, self._roles_by_holder(), all=args.all)
        return Answer(agents, hint=hint or self._listing.withheld())

    async def whoami(self, call: Call, args: WhoAmI) -> Answer[AgentView | PersonView]:
        card = self._directory.get(HERE, call.caller.id)
        return Answer(self._views.agent(card) if card else PersonView(**self._views.party(call.caller)))
