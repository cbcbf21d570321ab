"""`longwire events`: telling a command of each change as it happens."""

import asyncio

from host_agent.agents.registry import CardChanged
from host_agent.base.clock import now, rfc3339
from host_agent.features.setup.commands import FollowEvents
from host_agent.features.setup.results import EventData, EventLine, EventType, HostEvent
from host_agent.link.account import HERE, Account, HostChanged
from host_agent.link.relay_link import LinkChanged
from host_agent.mail.ledger import MessageChanged
from host_agent.operations.call import Answer, Call
from host_agent.operations.views import Views
from host_agent.store.events import News
from shared import limits
from shared.errors import LongwireError

FollowedEvent = CardChanged | MessageChanged | HostChanged | LinkChanged | News


class EventOperations:
    def __init__(self, account: Account, views: Views) -> None:
        self._account = account
        self._views = views
        self._readers: set[asyncio.Queue[EventLine]] = set()

    async def events(self, call: Call, args: FollowEvents) -> Answer[EventLine]:
        unread: asyncio.Queue[EventLine] = asyncio.Queue(limits.UNREAD_EVENTS)
        self._readers.add(unread)
        try:
            await call.send({"event": _line("following", None, None)})
            while unread in self._readers:
                await call.send({"event": await call.while_connected(unread.get())})
        finally:
            self._readers.discard(unread)
        raise LongwireError(
            "too_many", f"This reader fell {limits.UNREAD_EVENTS:,} events behind. Follow them again."
        )

    def tell(self, event: FollowedEvent) -> None:
        self._readers -= {reader for reader in self._readers if reader.full()}
        if self._readers:
            line = self._line_for(event)
            for reader in self._readers:
                reader.put_nowait(line)

    def _line_for(self, event: FollowedEvent) -> EventLine:
        match event:
            case CardChanged(agent=agent, card=card):
                return _line("agent", agent, self._views.agent(card) if card else None)
            case MessageChanged(message=message):
                return _line("message", message.id, self._views.message(message))
            case HostChanged(host=id, state=state):
                host: HostEvent = {"name": self._account.name_of(id), "state": state}
                return _line("host", self._account.keys.host_id if id == HERE else id, host)
            case LinkChanged():
                return _line("relay", None, {"state": event.state})
            case News():
                return _line("news", None, {"code": event.code, "text": event.text})


def _line(type: EventType, id: str | None, data: EventData) -> EventLine:
    return {"time": rfc3339(now()), "type": type, "id": id, "data": data}
