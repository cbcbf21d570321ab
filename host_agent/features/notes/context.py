"""`longwire context`: what has a line into an agent, and what its messages refer to."""

from msgspec import Struct

from host_agent.access.party import Party
from host_agent.access.targets import Targets
from host_agent.features.agents.commands import ReadScreen
from host_agent.features.notes.board import Board
from host_agent.features.notes.commands import ReadContext
from host_agent.features.notes.mentions import Mentions
from host_agent.features.notes.records import NOTE, BoardItem, Node
from host_agent.features.notes.results import (
    AgentInContext,
    ContextView,
    ItemInContext,
    NoteInContext,
)
from host_agent.features.notes.views import BoardViews
from host_agent.mail.message import Message
from host_agent.operations.arguments import convert
from host_agent.operations.call import Answer, Call, Perform
from host_agent.operations.context import ContextSources, unreadable
from host_agent.operations.remote import Remote
from host_agent.operations.results import ContextFields, Unreadable
from shared.errors import LongwireError, not_allowed

_SCREEN_LINES = 60


class _Screen(Struct, frozen=True):
    text: str


class ContextOperations:
    def __init__(
        self,
        board: Board,
        mentions: Mentions,
        views: BoardViews,
        sources: ContextSources,
        targets: Targets,
        remote: Remote,
        perform: Perform,
    ) -> None:
        self._board = board
        self._mentions = mentions
        self._views = views
        self._sources = sources
        self._targets = targets
        self._remote = remote
        self._perform = perform

    async def context(self, call: Call, args: ReadContext) -> Answer[list[ContextView]]:
        await self._remote.sync()
        if call.caller.is_person == (args.agent is None):
            raise (
                LongwireError("usage", "Name the agent whose context you want to see.")
                if args.agent is None
                else not_allowed("An agent reads only its own context. Leave the name out.")
            )
        reader = Party.of(await self._targets.resolve(args.agent, call.caller)) if args.agent else call.caller
        messages = self._sources.messages_taken_by(reader)
        entries = [await self._read(call.caller, *each) for each in self._on_the_board(reader, messages)]
        entries += await self._sources.gather(call.caller, messages)
        return Answer(
            entries, hint=None if entries else "Nothing has a line into it. See `longwire board show`."
        )

    def _on_the_board(self, agent: Party, messages: list[Message]) -> list[tuple[Node, ContextFields]]:
        named = [node for message in messages for node in self._mentions.of(message).values()]
        found = {
            node.id: (node, ContextFields(because="message")) for node in self._board.with_members(named)
        }
        found |= {node.id: (node, ContextFields(because="line")) for node in self._board.lined_into(agent.id)}
        return [each for id, each in found.items() if id != agent.id]

    async def _read(self, caller: Party, node: Node, why: ContextFields) -> ContextView:
        if isinstance(node, BoardItem):
            if node.type == NOTE:
                return NoteInContext(**self._views.note(node, caller), **why)
            return ItemInContext(**self._views.item(node), **why, text=None)
        try:
            answer = await self._perform(caller, ReadScreen(target=node.id, lines=_SCREEN_LINES, peek=True))
            text, trouble = convert(answer.result, _Screen, "That host's answer").text, Unreadable()
        except LongwireError as error:
            text, trouble = None, unreadable(error)
        return AgentInContext(**self._views.agent(node), **why, **trouble, text=text)
