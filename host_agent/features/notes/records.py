"""The board's rows, which every host has a copy of."""

from typing import Annotated

from msgspec import Meta

from host_agent.access.edits import Edit
from host_agent.agents.card import Card
from host_agent.features.notes.text.versions import TextVersion
from host_agent.link.account import HERE
from host_agent.link.tables import Row
from shared.names import Id, Millis, Name
from shared.payloads import Correspondent

NOTE, GROUP, DEVICE = "note", "group", "device"
Coordinate = Annotated[int, Meta(ge=-1_000_000, le=1_000_000)]
Length = Annotated[int, Meta(ge=40, le=100_000)]


class BoardItem(Edit, frozen=True, kw_only=True):
    """A note, a group or a device. Agents and plain terminals need no item: their cards stand for them."""

    type: Name
    name: Name
    creator: Correspondent
    creator_host: str = HERE
    created_at: Millis
    deleted: bool = False
    saw: tuple[Id, ...] = ()  # if deleted: the edits of its text that the deleting host had seen


class NoteText(Edit, frozen=True, kw_only=True):
    """One host's version of a note's text. Its id is the note's."""

    version: TextVersion
    saves: tuple[str, ...] = ()  # digests of the latest edits with --base, so that a retry is applied once


class Placement(Edit, frozen=True, kw_only=True):
    """Where an item or an agent is. In a group, x and y count from the group's corner."""

    x: Coordinate | None = None
    y: Coordinate | None = None
    width: Length | None = None
    height: Length | None = None
    group: Id | None = None


class BoardLine(Edit, frozen=True, kw_only=True):
    """A line on the board. Its id is its two ends."""

    source: Id
    target: Id
    removed: bool = False
    gap: Millis | None = None  # for a line to a device: the account's `LastRestore.end` when it was drawn


class LastRestore(Row, frozen=True, kw_only=True):
    """When a host's database was last restored or repaired. It may have forgotten that it removed a line."""

    end: Millis

    def told_to(self, outsider: str) -> Row:
        """Even a host that may read nothing here gets this row, or lapsed lines would come back there."""
        return self


Node = BoardItem | Card  # anything that is on the board


def type_of(node: Node) -> str:
    return node.type if isinstance(node, BoardItem) else "terminal" if node.is_shell else "agent"


def name_of(node: Node) -> str:
    return node.name if isinstance(node, BoardItem) else node.label
