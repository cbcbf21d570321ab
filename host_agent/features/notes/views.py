"""The board as the JSON that programs rely on."""

from msgspec.structs import replace

from host_agent.access.edits import Edit
from host_agent.access.party import Party
from host_agent.access.reach import Reach
from host_agent.agents.card import Card
from host_agent.base.channel import Json
from host_agent.base.clock import rfc3339
from host_agent.features.notes.board import Board, Node
from host_agent.features.notes.records import Item, Spot
from host_agent.link.foreign import user_of
from host_agent.operations.views import Views

_PLACE = ("x", "y", "width", "height", "group")


class BoardViews:
    def __init__(self, board: Board, reach: Reach, views: Views) -> None:
        self._board = board
        self._reach = reach
        self._views = views

    def board(self, caller: Party, task: str) -> Json:
        own, spots = self._reach.card_of(caller), self._board.layout.spots()
        nodes = {
            id: node
            for id, node in self._board.nodes().items()
            if node.task == task and (isinstance(node, Item) or self._reach.is_listed(own, node))
        }
        ends = ((nodes.get(tie.source), nodes.get(tie.target)) for tie in self._board.layout.lines())
        return {
            "task": task,
            "items": [self._node(node, spots.get(id), nodes) for id, node in nodes.items()],
            "lines": [self.line(source, target) for source, target in ends if source and target],
        }

    def node(self, node: Node) -> Json:
        return self._node(node, self._board.layout.spots().get(node.id), self._board.nodes())

    def party(self, card: Card) -> Json:
        return self._views.party(Party.of(card))

    def note(self, note: Item, reader: Party) -> Json:
        return self.notes([note], reader)[0]

    def notes(self, notes: list[Item], reader: Party) -> list[Json]:
        return [
            self._note(note, reader, *read)
            for note, read in zip(notes, self._board.items.read(notes), strict=True)
        ]

    def line(self, source: Node, target: Node) -> Json:
        return {name: _brief(node) for name, node in (("source", source), ("target", target))}

    def _note(self, note: Item, reader: Party, text: str, edit: Edit) -> Json:
        return self._identity(note) | {
            "text": text,
            "edited_by": self._views.party(edit.editor) | {"other_user": user_of(edit.by_host)},
            "caution": self._views.caution(edit.editor, reader),
            "edited_at": rfc3339(edit.time),
            "other_users": self._board.rights.other_writers(note.task, note.id),
        }

    def _node(self, node: Node, spot: Spot | None, nodes: dict[str, Node]) -> Json:
        """A member of a group that has gone has no place, since its own counted from that group's corner."""
        if spot and spot.group and spot.group not in nodes:
            spot = replace(spot, x=None, y=None, group=None)
        return self._identity(node) | {field: getattr(spot, field, None) for field in _PLACE}

    def _identity(self, node: Node) -> Json:
        common = _brief(node) | {"task": node.task, "created_at": rfc3339(node.created_at)}
        if isinstance(node, Card):
            host = self.party(node)["host"]
            return common | {"host": host, "other_user": user_of(node.host)}
        return common | {"creator": self._views.party(Party.at(node.creator_host, node.creator))}


def type_of(node: Node) -> str:
    return node.type if isinstance(node, Item) else "terminal" if node.is_shell else "agent"


def name_of(node: Node) -> str:
    return node.name if isinstance(node, Item) else node.label


def _brief(node: Node) -> Json:
    return {"id": node.id, "type": type_of(node), "name": name_of(node)}
