"""`longwire events`: telling a command of each change as it happens."""

import asyncio

from host_agent.base.channel import Json
from host_agent.base.clock import now, rfc3339
from host_agent.link.network import Network
from host_agent.operations.call import Answer, Call
from host_agent.operations.views import Views
from host_agent.store.events import Event
from shared import limits
from shared.errors import LongwireError


class EventOperations:
    def __init__(self, network: Network, views: Views) -> None:
        self._account = network.account
        self._views = views
        self._readers: list[asyncio.Queue[Json]] = []
        for type in ("agent", "remote_agent", "message", "host", "link", "news"):
            network.events.listen(type, self._tell)

    async def events(self, call: Call, follow: bool) -> Answer:
        unread: asyncio.Queue[Json] = asyncio.Queue(limits.UNREAD_EVENTS)
        self._readers.append(unread)
        try:
            await call.send(
                {"event": {"time": rfc3339(now()), "type": "following", "id": None, "data": None}}
            )
            while not unread.full():
                await call.send({"event": await call.while_connected(unread.get())})
        finally:
            self._readers.remove(unread)
        raise LongwireError(
            "too_many", f"This reader fell {limits.UNREAD_EVENTS:,} events behind. Follow them again."
        )

    def _tell(self, event: Event) -> None:
        if readers := [reader for reader in self._readers if not reader.full()]:
            type = event.type.removeprefix("remote_")
            subject = self._account.name_of(event.subject) if type == "host" else event.subject
            line = {"time": rfc3339(now()), "type": type, "id": subject, "data": self._data(type, event)}
            for reader in readers:
                reader.put_nowait(line)

    def _data(self, type: str, event: Event) -> Json | None:
        if event.data is None:
            return None
        if type == "agent":
            return self._views.agent(event.data)
        if type == "message":
            return self._views.message(event.data)
        return {"text": event.data.text} if type == "news" else {"state": event.data}
