"""The operations about notes and the board. An agent's changes are as harmless as its messages."""

from __future__ import annotations

from host_agent.base import arg
from host_agent.base.arguments import TASK
from host_agent.base.spec import MESSAGING, READING, Operation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from host_agent.features.notes.results import (
        BoardView,
        ContextView,
        ItemView,
        LineChange,
        NodeView,
        NoteView,
    )


class ReadContext(Operation["list[ContextView]"], name="context", does=READING):
    """Read the notes and terminals that have a line into you, or that a message refers to as #name."""

    agent: str | None = arg.text("AGENT", "for a person: whose context", default=None)


class NoteAdd(
    Operation["NoteView"], name="note_add", does=MESSAGING, example='plan "1. Parse  2. Check" --to reviewer'
):
    """Put a note on the Task's board."""

    name: str = arg.text("NAME", "its name")
    body: bytes = arg.body("TEXT", "the text")
    to: list[str] = arg.texts("--to AGENT", "draw a line from it to this agent")
    task: str | None = TASK


class NoteEdit(Operation["NoteView"], name="note_edit", does=MESSAGING, example='plan "3. Ship" --append'):
    """Replace a note's text, or add to it."""

    name: str = arg.text("NAME", "its name")
    body: bytes = arg.body("TEXT", "the text")
    append: bool = arg.flag("--append", "add a line at its end")
    base: str | None = arg.text(
        "--base TEXT", "the text that you began with, so that others' edits since then stay", default=None
    )
    task: str | None = TASK


class NoteShow(Operation["NoteView"], name="note_show", does=READING, example="plan"):
    """Read a note."""

    name: str = arg.text("NAME", "its name")
    task: str | None = TASK


class NoteList(Operation["list[NoteView]"], name="note_list", does=READING):
    """List a Task's notes."""

    task: str | None = TASK


class NoteDelete(Operation["ItemView"], name="note_delete", does=MESSAGING, example="plan"):
    """Delete a note."""

    name: str = arg.text("NAME", "its name")
    task: str | None = TASK


class BoardShow(Operation["BoardView"], name="board_show", does=READING):
    """List what is on a Task's board, where, and its lines."""

    task: str | None = TASK


class BoardGroup(Operation["ItemView"], name="board_group", does=MESSAGING, example="specs --member plan"):
    """Make a group. A line from it stands for one from each member."""

    name: str = arg.text("NAME", "its name")
    member: list[str] = arg.texts("--member NAME", "put this in it")
    task: str | None = TASK


class BoardPlace(Operation["NodeView"], name="board_place", does=MESSAGING, example="plan --at 300,40"):
    """Move something on the board. A note takes 260 by 180, and an agent 220 by 80."""

    name: str = arg.text("NAME", "an item or an agent")
    at: str | None = arg.text("--at X,Y", "its top left corner, from its group's if it has one", default=None)
    size: str | None = arg.text("--size W,H", "its width and height", default=None)
    group: str | None = arg.text("--group GROUP", "move it into this group", default=None)
    no_group: bool = arg.flag("--no-group", "take it out of its group")
    task: str | None = TASK


class BoardArrange(
    Operation["BoardView"],
    name="board_arrange",
    does=MESSAGING,
    example="--put plan=0,0 --put reviewer=340,0",
):
    """Move several things on the board at once."""

    put: list[str] = arg.texts("--put NAME=X,Y", "its top left corner, from its group's if it has one")
    task: str | None = TASK


class BoardConnect(Operation["LineChange"], name="board_connect", does=MESSAGING, example="plan reviewer"):
    """Draw a line. An agent reads what has a line into it."""

    source: str = arg.text("FROM", "an item or an agent")
    target: str = arg.text("TO", "likewise")
    remove: bool = arg.flag("--remove", "take the line away")
    task: str | None = TASK


class BoardRename(Operation["ItemView"], name="board_rename", does=MESSAGING, example="plan roadmap"):
    """Rename a note or a group."""

    name: str = arg.text("NAME", "its name")
    new_name: str = arg.text("NEW_NAME", "its new name")
    task: str | None = TASK


class BoardDelete(Operation["ItemView"], name="board_delete", does=MESSAGING, example="specs"):
    """Delete a note or a group."""

    name: str = arg.text("NAME", "its name")
    task: str | None = TASK
