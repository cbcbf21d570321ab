"""The recent part of each chat transcript, copied through the relay for when its host is offline.

A transcript only grows, so it is cut into pages at fixed offsets, and only the last page ever changes.
Each agent has a ring of records in the feed, and a new page takes the place of the oldest.
"""

import os
from collections.abc import Callable
from contextlib import suppress

import msgspec
from msgspec import Struct

from host_agent.agents.card import CHAT, Card
from host_agent.agents.registry import OwnCardChanged, Registry
from host_agent.kind_support.transcripts.entry import Entry
from host_agent.link.feeds import Feeds
from host_agent.link.foreign import user_of
from host_agent.store.follow_ups import FollowUp
from shared import limits
from shared.codec import Malformed, decode
from shared.names import Count

_FEED = "transcripts"
_PAGE = 16 * limits.KIB
_PAGES = 16  # of each agent

FORGET_TRANSCRIPTS = FollowUp("forget_revoked_feeds", type(None), "delete a revoked host's transcripts")


class _Page(Struct, frozen=True):
    number: Count
    data: bytes


class TranscriptCopy(Struct, frozen=True):
    entries: list[Entry]
    has_start: bool  # whether the first entry is the conversation's first


class TranscriptCopies:
    def __init__(self, registry: Registry, feeds: Feeds) -> None:
        self._registry = registry
        self._listeners: list[Callable[[], None]] = []
        self._foreign_sources: list[Callable[[str, str], bytes | None]] = []
        # Each transcript's size, as far as the feed was told.
        self._sizes = {agent: self._size(agent) for agent in self._recent()}
        self.writer = feeds.writer(_FEED, self._keys, self.page)
        self.reader = feeds.reader(_FEED, lambda host, key, value: None)

    def listen(self, on_growth: Callable[[], None]) -> None:
        self._listeners.append(on_growth)

    def add_foreign_source(self, page_of: Callable[[str, str], bytes | None]) -> None:
        """Given another account's host and a page's key, `page_of` returns that page if it has it."""
        self._foreign_sources.append(page_of)

    def grew(self, agent: str) -> None:
        if agent in self._sizes and (size := self._size(agent)) != self._sizes[agent]:
            self._touch(agent, self._sizes[agent], size)
            self._sizes[agent] = size
            for listener in self._listeners:
                listener()

    def ends(self, agent: str) -> list[tuple[str, int]]:
        """The key of each of an agent's pages, and how far into the transcript that page reaches."""
        size = self._sizes.get(agent, 0)
        numbers = range(-(-size // _PAGE))[-_PAGES:]
        return [(f"{agent}:{number % _PAGES}", min((number + 1) * _PAGE, size)) for number in numbers]

    def of(self, card: Card) -> TranscriptCopy | None:
        """What this host has of the transcript of another host's agent."""
        pages, value_of = {}, self._foreign_page if user_of(card.host) else self.reader.value_of
        for key in _slots(card.id, 0, _PAGES * _PAGE):
            with suppress(Malformed):
                if value := value_of(card.host, key):
                    page = decode(value, _Page)
                    pages[page.number] = page.data
        if not pages:
            return None
        first = newest = max(pages)
        # A page that is missing or still short has not arrived, and nothing before it can be used.
        while len(pages.get(first - 1, b"")) == _PAGE:
            first -= 1
        lines = b"".join(pages[number] for number in range(first, newest + 1)).split(b"\n")
        entries = []
        for line in lines[1 if first else 0 : -1]:
            with suppress(ValueError):
                entries.append(msgspec.json.decode(line, type=Entry))
        return TranscriptCopy(entries, has_start=first == 0)

    def card_changed(self, event: OwnCardChanged) -> None:
        card = self._registry.get(event.agent)
        if event.agent not in self._sizes and not (card and card.interface == CHAT):
            return
        recent = self._recent()
        for agent in self._sizes.keys() - recent:
            self._touch(agent, 0, self._sizes.pop(agent))
        for agent in recent:
            self._sizes.setdefault(agent, 0)
        self.grew(event.agent)

    def _foreign_page(self, host: str, key: str) -> bytes | None:
        return next(filter(None, (page_of(host, key) for page_of in self._foreign_sources)), None)

    def _recent(self) -> list[str]:
        """The chat agents whose transcripts are copied: those that run, then those that exited last."""
        cards = [card for card in self._registry.cards() if card.interface == CHAT]
        cards.sort(key=lambda card: (card.exited_at is None, card.exited_at or card.created_at), reverse=True)
        return [card.id for card in cards[: limits.COPIED_CHATS]]

    def _touch(self, agent: str, start: int, end: int) -> None:
        for key in _slots(agent, start, end):
            self.writer.touch(key)

    def _keys(self) -> list[str]:
        return [key for agent in self._sizes for key in _slots(agent, 0, self._size(agent))]

    def page(self, key: str) -> _Page | None:
        agent, _, slot = key.partition(":")
        last = (self._size(agent) - 1) // _PAGE if agent in self._sizes else -1
        if (number := last - (last - int(slot)) % _PAGES) < 0:
            return None
        with suppress(OSError), open(self._path(agent), "rb") as file:
            return _Page(number, os.pread(file.fileno(), _PAGE, number * _PAGE))
        return None

    def _size(self, agent: str) -> int:
        try:
            return os.path.getsize(self._path(agent))
        except OSError:
            return 0

    def _path(self, agent: str) -> str:
        return (self._registry.get(agent) and self._registry.setup(agent).transcript_path) or ""


def _slots(agent: str, start: int, end: int) -> list[str]:
    """The keys of the pages that hold those bytes."""
    numbers = range(start // _PAGE, -(-end // _PAGE))
    return [f"{agent}:{number % _PAGES}" for number in numbers[-_PAGES:]]
