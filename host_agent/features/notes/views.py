"""The board as the JSON that programs rely on."""

from collections.abc import Container

from msgspec.structs import replace

from host_agent.access.edits import Edit
from host_agent.access.party import Party
from host_agent.access.reach import Reach
from host_agent.access.task_rights import TaskRights
from host_agent.agents.card import Card
from host_agent.base.channel import Json
from host_agent.base.clock import rfc3339
from host_agent.features.notes.board import Board
from host_agent.features.notes.items import BoardItems
from host_agent.features.notes.layout import Layout
from host_agent.features.notes.records import BoardItem, Node, Placement, name_of, type_of
from host_agent.link.foreign import user_of
from host_agent.operations.results import PartyView
from host_agent.operations.views import Views

_PLACE = ("x", "y", "width", "height", "group")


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

    def board(self, caller: Party, task: str) -> Json:
        own, placements = self._reach.card_of(caller), self._layout.placements()
        nodes = {
            id: node
            for id, node in self._board.nodes().items()
            if node.task == task and (isinstance(node, BoardItem) or self._reach.is_listed(own, node))
        }
        ends = ((nodes.get(line.source), nodes.get(line.target)) for line in self._layout.lines())
        return {
            "task": task,
            "items": [self._node(node, placements.get(id), nodes) for id, node in nodes.items()],
            "lines": [self.line(source, target) for source, target in ends if source and target],
        }

    def node(self, node: Node) -> Json:
        return self._node(node, self._layout.placements().get(node.id), self._board.nodes())

    def party(self, card: Card) -> PartyView:
        return self._views.party(Party.of(card))

    def parties(self, ids: Container[str]) -> list[PartyView]:
        """The agents on the board that have these ids."""
        nodes = self._board.nodes().values()
        return [self.party(node) for node in nodes if node.id in ids and isinstance(node, Card)]

    def note(self, note: BoardItem, reader: Party) -> Json:
        return self.notes([note], reader)[0]

    def notes(self, notes: list[BoardItem], reader: Party) -> list[Json]:
        return [
            self._note(note, reader, *read) for note, read in zip(notes, self._items.read(notes), strict=True)
        ]

    def line(self, source: Node, target: Node) -> Json:
        return {name: _brief(node) for name, node in (("source", source), ("target", target))}

    def _note(self, note: BoardItem, reader: Party, text: str, edit: Edit) -> Json:
        return self._identity(note) | {
            "text": text,
            "edited_by": self._views.party(edit.editor) | {"other_user": user_of(edit.by_host)},
            "caution": self._views.caution(edit.editor, reader),
            "edited_at": rfc3339(edit.time),
            "other_users": self._rights.other_writers(note.task, note.id),
        }

    def _node(self, node: Node, placement: Placement | None, nodes: dict[str, Node]) -> Json:
        """A member of a group that has gone has no place, since its x and y counted from that group."""
        if placement and placement.group and placement.group not in nodes:
            placement = replace(placement, x=None, y=None, group=None)
        return self._identity(node) | {field: getattr(placement, field, None) for field in _PLACE}

    def _identity(self, node: Node) -> Json:
        common = _brief(node) | {"task": node.task, "created_at": rfc3339(node.created_at)}
        if isinstance(node, Card):
            host = self.party(node)["host"]
            return common | {"host": host, "other_user": user_of(node.host)}
        return common | {"creator": self._views.party(Party.at(node.creator_host, node.creator))}


def _brief(node: Node) -> Json:
    return {"id": node.id, "type": type_of(node), "name": name_of(node)}
