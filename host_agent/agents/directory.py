"""Every host's agents: this one's as they are, the others' as last heard."""

from msgspec.structs import replace

from host_agent.agents.card import Card
from host_agent.agents.registry import Registry
from host_agent.link.account import HERE
from host_agent.link.feed_reader import FeedReader
from host_agent.link.feed_writer import FeedWriter
from host_agent.link.foreign import user_of
from host_agent.link.network import Network
from host_agent.store.events import Event
from shared.codec import Malformed, decode

_FEED = "directory"


class Directory:
    def __init__(self, registry: Registry, network: Network) -> None:
        self._registry = registry
        self._account = network.account
        self._events = network.events
        self._writer = FeedWriter(
            _FEED, lambda: [card.id for card in registry.cards()], registry.get, network
        )
        self._reader = FeedReader(_FEED, self._hear, network)
        self._remote = {(host, key): _card(host, key, value) for host, key, value in self._reader.stored()}
        self._foreign: dict[tuple[str, str], Card] = {}
        network.events.listen("agent", self._publish)

    def cards(self) -> list[Card]:
        """Those of revoked hosts too, so that a message to one can be told why it is refused."""
        return [*self._registry.cards(), *self._remote.values()]

    def foreign(self) -> list[Card]:
        """Other accounts' agents in shared Tasks, which are only for show. None can pass for another."""
        if not self._foreign:
            return []
        found: dict[str, Card] = {}
        for card in (*self.cards(), *self._foreign.values()):
            found.setdefault(card.id, card)
        return [card for card in found.values() if user_of(card.host)]

    def visible(self) -> list[Card]:
        return [*self.cards(), *self.foreign()]

    def hear_foreign(self, host: str, agent: str, card: Card | None) -> None:
        if card:
            self._foreign[host, agent] = card
        else:
            self._foreign.pop((host, agent), None)

    def get(self, host: str, agent: str) -> Card | None:
        return self._registry.get(agent) if host == HERE else self._remote.get((host, agent))

    def unread_hosts(self) -> list[str]:
        """Those that have not been online since this one joined, and so haven't given it their key."""
        return [host for host in self._account.peers() if self._reader.head_of(host) is None]

    def has_seen(self, host: str, roster_length: int) -> bool:
        head = self._reader.head_of(host)
        return head is not None and head.length >= roster_length

    async def flush(self) -> None:
        await self._writer.flush()

    def _publish(self, event: Event) -> None:
        self._writer.touch(event.subject)

    def _hear(self, host: str, key: str, value: bytes) -> None:
        card = _card(host, key, value) if value else None
        if card != self._remote.get((host, key)):
            self._events.append("remote_agent", key, card, card.task if card else None)
        if card:
            self._remote[host, key] = card
        else:
            self._remote.pop((host, key), None)


def _card(host: str, key: str, value: bytes) -> Card:
    card = decode(value, Card)
    if card.id != key:
        raise Malformed("a card is filed under another agent's id")
    return replace(card, host=host)
