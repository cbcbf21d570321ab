"""The board as the JSON that programs rely on."""

from collections.abc import Container

from msgspec.structs import replace

from host_agent.access.edits import Edit
from host_agent.access.party import Party
from host_agent.access.reach import Reach
from host_agent.access.task_rights import TaskRights
from host_agent.agents.card import Card
from host_agent.base.clock import rfc3339
from host_agent.features.notes.board import Board
from host_agent.features.notes.items import BoardItems
from host_agent.features.notes.layout import Layout
from host_agent.features.notes.records import BoardItem, Node, Placement, name_of, type_of
from host_agent.features.notes.results import (
    AgentOnBoard,
    BoardView,
    Deletion,
    ItemFields,
    ItemView,
    LineView,
    NodeFields,
    NodeName,
    NodeView,
    NoteView,
    PlaceFields,
)
from host_agent.link.foreign import user_of
from host_agent.operations.results import PartyView, SharedChange
from host_agent.operations.views import Views


class BoardViews:
    def __init__(
        self, board: Board, items: BoardItems, layout: Layout, rights: TaskRights, reach: Reach, views: Views
    ) -> None:
        self._board = board
        self._items = items
        self._layout = layout
        self._rights = rights
        self._reach = reach
        self._views = views

    def board(self, caller: Party, task: str) -> BoardView:
        own, placements = self._reach.card_of(caller), self._layout.placements()
        nodes = {
            id: node
            for id, node in self._board.nodes().items()
            if node.task == task and (isinstance(node, BoardItem) or self._reach.is_listed(own, node))
        }
        ends = ((nodes.get(line.source), nodes.get(line.target)) for line in self._layout.lines())
        return {
            "task": task,
            "items": [self._node(node, _place(placements.get(id), nodes)) for id, node in nodes.items()],
            "lines": [self.line(source, target) for source, target in ends if source and target],
        }

    def node(self, node: Node) -> NodeView:
        return self._node(node, self._place_of(node))

    def item(self, item: BoardItem) -> ItemView:
        return self._item(item, self._place_of(item))

    def agent(self, card: Card) -> AgentOnBoard:
        return self._agent(card, self._place_of(card))

    def parties(self, ids: Container[str]) -> list[PartyView]:
        """The agents on the board that have these ids."""
        cards = (node for node in self._board.nodes().values() if isinstance(node, Card))
        return [self._views.party(Party.of(card)) for card in cards if card.id in ids]

    def note(self, note: BoardItem, reader: Party) -> NoteView:
        return self.notes([note], reader)[0]

    def notes(self, notes: list[BoardItem], reader: Party) -> list[NoteView]:
        return [
            self._note(note, reader, *read) for note, read in zip(notes, self._items.read(notes), strict=True)
        ]

    def line(self, source: Node, target: Node) -> LineView:
        return {"source": _name(source), "target": _name(target)}

    def _note(self, note: BoardItem, reader: Party, text: str, edit: Edit) -> NoteView:
        return {
            **self._item_fields(note),
            "text": text,
            "edited_by": {**self._views.party(edit.editor), "other_user": user_of(edit.by_host)},
            "caution": self._views.caution(edit.editor, reader),
            "edited_at": rfc3339(edit.time),
            "other_users": self._rights.other_writers(note.task, note.id),
        }

    def _node(self, node: Node, place: PlaceFields) -> NodeView:
        return self._agent(node, place) if isinstance(node, Card) else self._item(node, place)

    def _item(self, item: BoardItem, place: PlaceFields) -> ItemView:
        return {**self._item_fields(item), **place, **Deletion()}

    def _agent(self, card: Card, place: PlaceFields) -> AgentOnBoard:
        host = self._views.party(Party.of(card))["host"]
        return {**_fields(card), **place, "host": host, "other_user": user_of(card.host)}

    def _item_fields(self, item: BoardItem) -> ItemFields:
        return {**_fields(item), "creator": self._views.party(Party.at(item.creator_host, item.creator))}

    def _place_of(self, node: Node) -> PlaceFields:
        return _place(self._layout.placement(node.id), self._board.nodes())


def _name(node: Node) -> NodeName:
    return {"id": node.id, "type": type_of(node), "name": name_of(node)}


def _fields(node: Node) -> NodeFields:
    return {**_name(node), **SharedChange(), "task": node.task, "created_at": rfc3339(node.created_at)}


def _place(at: Placement | None, existing: Container[str]) -> PlaceFields:
    """A member of a group that has gone has no place, since its x and y counted from that group."""
    if at is None:
        return {"x": None, "y": None, "width": None, "height": None, "group": None}
    if at.group and at.group not in existing:
        at = replace(at, x=None, y=None, group=None)
    return {"x": at.x, "y": at.y, "width": at.width, "height": at.height, "group": at.group}
