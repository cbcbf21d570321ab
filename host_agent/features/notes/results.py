"""What the operations about notes and the board give."""

from typing import Annotated, TypedDict, final

from host_agent.operations.results import (
    ContextEntry,
    ContextFields,
    PartyView,
    SharedChange,
    Time,
    Unreadable,
)


class NodeName(TypedDict):
    """Something on a board, as an end of a line."""

    id: str
    type: Annotated[str, "`note`, `group`, `device`, `agent` or `terminal`"]
    name: str


class NodeFields(NodeName, SharedChange):
    task: str
    created_at: Time


class ItemFields(NodeFields):
    creator: PartyView


class PlaceFields(TypedDict):
    x: Annotated[int | None, "of its top left corner, from its group's if it has one"]
    y: int | None
    width: int | None
    height: int | None
    group: Annotated[str | None, "the id of the group that it is in"]


class Deletion(TypedDict, total=False):
    deleted: bool


class ItemView(ItemFields, PlaceFields, Deletion):
    """A note, a group or a device, and its place on the board."""


class AgentOnBoard(NodeFields, PlaceFields):
    """An agent or a plain terminal, and its place on the board."""

    host: str
    other_user: Annotated[str | None, "whose it is, if it is another person's in a shared Task"]


NodeView = ItemView | AgentOnBoard


class EditorView(PartyView):
    """Who last edited a note."""

    other_user: Annotated[str | None, "whose edit it is, if it is another person's in a shared Task"]


class NoteView(ItemFields):
    """A note, with its text."""

    text: str
    edited_by: EditorView
    caution: Annotated[str | None, "a warning that its last editor's mode is narrower than yours"]
    edited_at: Time
    other_users: Annotated[list[str], "the other people who have written in it"]


class LineView(TypedDict):
    """A line on the board. An agent at its target reads its source."""

    source: NodeName
    target: NodeName


class LineChange(LineView, SharedChange):
    """A line that was drawn or removed."""

    removed: bool


class BoardView(SharedChange):
    """A Task's board."""

    task: str
    items: list[NodeView]
    lines: list[LineView]


@final
class NoteInContext(NoteView, ContextFields):
    """A note in an agent's context."""


@final
class ItemInContext(ItemView, ContextFields):
    """A group or a device in an agent's context."""

    text: None


@final
class AgentInContext(AgentOnBoard, ContextFields, Unreadable):
    """Another agent or a plain terminal in an agent's context."""

    text: Annotated[str | None, "the end of its screen"]


ContextView = NoteInContext | ItemInContext | AgentInContext | ContextEntry
