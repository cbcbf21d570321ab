"""What features add to `longwire context`, for the things that an agent's messages name."""

from collections.abc import Awaitable, Callable

from host_agent.access.party import Party
from host_agent.mail.ledger import Ledger
from host_agent.mail.message import Message
from host_agent.operations.arguments import convert
from host_agent.operations.results import ContextEntry, ErrorView, Unreadable
from shared.errors import LongwireError
from shared.status import Status

_RECENT = 20  # how many of an agent's latest messages are searched for references

# A source is given the caller, and the latest messages that the agent has taken.
ContextSource = Callable[[Party, list[Message]], Awaitable[list[ContextEntry]]]


class ContextSources:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._sources: list[ContextSource] = []

    def add(self, source: ContextSource) -> None:
        self._sources.append(source)

    def messages_taken_by(self, agent: Party) -> list[Message]:
        sent = self._ledger.latest_for(agent.address, _RECENT)
        return [each for each in sent if each.submission or each.status in (Status.DELIVERED, Status.REPLIED)]

    async def gather(self, caller: Party, messages: list[Message]) -> list[ContextEntry]:
        return [entry for source in self._sources for entry in await source(caller, messages)]


def unreadable(error: LongwireError) -> Unreadable:
    return {"error": convert(error.as_json()["error"], ErrorView, "An error")}
