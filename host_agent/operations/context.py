"""What an agent reads with `longwire context`, gathered from the features that have something for it."""

from collections.abc import Awaitable, Callable

from host_agent.access.party import Party
from host_agent.base.channel import Json
from host_agent.mail.ledger import Ledger
from host_agent.mail.message import Message
from shared.status import Status

_RECENT = 20  # how many of an agent's latest messages are searched for references

# A source is given the caller, the agent whose context it is, and the latest messages that this agent took.
ContextSource = Callable[[Party, Party, list[Message]], Awaitable[list[Json]]]


class ContextSources:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._sources: list[ContextSource] = []

    def add(self, source: ContextSource) -> None:
        self._sources.append(source)

    async def gather(self, caller: Party, agent: Party) -> list[Json]:
        sent = self._ledger.latest_for(agent.address, _RECENT)
        taken = [
            each for each in sent if each.submission or each.status in (Status.DELIVERED, Status.REPLIED)
        ]
        return [entry for source in self._sources for entry in await source(caller, agent, taken)]
