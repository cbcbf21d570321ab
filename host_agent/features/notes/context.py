"""`longwire context`: what has a line into an agent, and what its messages refer to."""

from msgspec import Struct

from host_agent.access.party import Party
from host_agent.access.targets import Targets
from host_agent.agents.card import Card
from host_agent.base.channel import Json
from host_agent.features.notes.board import Board
from host_agent.features.notes.mentions import Mentions
from host_agent.features.notes.records import NOTE, Node
from host_agent.features.notes.views import BoardViews
from host_agent.mail.message import Message
from host_agent.operations.call import Answer, Ask, Call
from host_agent.operations.context import ContextSources
from host_agent.operations.remote import Remote
from shared.errors import LongwireError, not_allowed

_SCREEN_LINES = 60


class _Screen(Struct, frozen=True):
    text: str


class ContextOperations:
    def __init__(self, sources: ContextSources, targets: Targets, remote: Remote) -> None:
        self._sources = sources
        self._targets = targets
        self._remote = remote

    async def context(self, call: Call, agent: str | None) -> Answer:
        await self._remote.sync()
        if call.caller.is_person == (agent is None):
            raise (
                LongwireError("usage", "Name the agent whose context you want to see.")
                if agent is None
                else not_allowed("An agent reads only its own context. Leave the name out.")
            )
        reader = Party.of(await self._targets.resolve(agent, call.caller)) if agent else call.caller
        entries = await self._sources.gather(call.caller, reader)
        return Answer(
            entries, hint=None if entries else "Nothing has a line into it. See `longwire board show`."
        )


class BoardContext:
    """The board's part of an agent's context."""

    def __init__(self, board: Board, mentions: Mentions, views: BoardViews, ask: Ask) -> None:
        self._board = board
        self._mentions = mentions
        self._views = views
        self._ask = ask

    async def entries(self, caller: Party, agent: Party, messages: list[Message]) -> list[Json]:
        named = [node for message in messages for node in self._mentions.of(message).values()]
        found = {
            node.id: (node, why)
            for why, nodes in (
                ("message", self._board.with_members(named)),
                ("line", self._board.lined_into(agent.id)),
            )
            for node in nodes
            if node.id != agent.id
        }
        return [await self._read(caller, node) | {"because": why} for node, why in found.values()]

    async def _read(self, caller: Party, node: Node) -> Json:
        if not isinstance(node, Card):
            return (
                self._views.note(node, caller)
                if node.type == NOTE
                else self._views.node(node) | {"text": None}
            )
        try:
            screen = await self._ask(
                caller, "read", {"target": node.id, "lines": _SCREEN_LINES, "peek": True}
            )
        except LongwireError as error:
            return self._views.node(node) | {"text": None} | error.as_json()
        return self._views.node(node) | {"text": screen.result_as(_Screen).text}
