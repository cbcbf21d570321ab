"""The commands about notes and the board."""

from __future__ import annotations

import secrets

from host_agent.cli_support import output
from host_agent.cli_support.output import author, label
from host_agent.cli_support.runners import shows
from host_agent.features.notes.commands import (
    BoardArrange,
    BoardConnect,
    BoardDelete,
    BoardGroup,
    BoardPlace,
    BoardRename,
    BoardShow,
    NoteAdd,
    NoteDelete,
    NoteEdit,
    NoteList,
    NoteShow,
    ReadContext,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from host_agent.features.notes.results import (
        BoardView,
        ContextView,
        LineChange,
        NoteView,
    )


def _note_list_text(notes: list[NoteView]) -> str:
    rows = [
        [note["name"], label(note["edited_by"]), note["text"].strip().partition("\n")[0][:60]]
        for note in notes
    ]
    return output.table("NOTE EDITED-BY START", rows, empty="This Task has no notes.")


def _board_show_text(board: BoardView) -> str:
    names = {item["id"]: item["name"] for item in board["items"]}
    rows = [
        [
            item["name"],
            item["type"],
            None if item["x"] is None else f"{item['x']},{item['y']}",
            names.get(item["group"] or ""),
            ", ".join(
                line["target"]["name"] for line in board["lines"] if line["source"]["id"] == item["id"]
            ),
        ]
        for item in board["items"]
    ]
    return output.table("NAME TYPE AT GROUP LINES-TO", rows, empty="This Task's board is empty.")


def _board_connect_text(line: LineChange) -> str:
    verb = "Removed the" if line["removed"] else "Drew a"
    return f"{verb} line from {line['source']['name']} to {line['target']['name']}."


def _context_entry(entry: ContextView) -> str:
    if "edited_by" in entry:
        return _note_with_authors(entry)
    title = f"The {entry['type']} {entry['name']}"
    if "other_users" in entry:
        title += _other_writers(entry["other_users"])
    if "error" in entry:
        return _tagged(f"{title} can't be read. {entry['error']['message']}")
    return _tagged(f"{title}.") if entry["text"] is None else _tagged(f"{title}:", entry["text"])


def _note_with_authors(note: NoteView) -> str:
    title = f"The note {note['name']}, last edited by {author(note['edited_by'])}"
    quoted = _tagged(f"{title}{_other_writers(note['other_users'])}:", note["text"])
    return f"{quoted} {note['caution']}" if note["caution"] else quoted


def _other_writers(users: list[str]) -> str:
    return f", written in part by {', '.join(users)}, who is not your person" if users else ""


def _tagged(heading: str, text: str | None = None) -> str:
    """The tag is random, so that a note's text can't fake its own end, or another note."""
    tag = f"[context {secrets.token_hex(4)}]"
    return f"{tag} {heading}" if text is None else f"{tag} {heading}\n{text}\n{tag} End."


RUNNERS = (
    shows(ReadContext, lambda entries: "\n\n".join(map(_context_entry, entries))),
    shows(NoteAdd, lambda note: f"Saved #{note['name']} in {note['task']}."),
    shows(NoteEdit, lambda note: f"Saved #{note['name']} in {note['task']}."),
    shows(NoteShow, lambda note: _note_with_authors(note) if note["other_users"] else note["text"]),
    shows(NoteList, _note_list_text),
    shows(NoteDelete, lambda item: f"Deleted the {item['type']} {item['name']}."),
    shows(BoardShow, _board_show_text),
    shows(BoardGroup, lambda group: f"Made the group {group['name']}."),
    shows(BoardPlace, lambda item: f"Moved {item['name']}."),
    shows(BoardArrange, lambda board: f"Arranged the board of {board['task']}."),
    shows(BoardConnect, _board_connect_text),
    shows(BoardRename, lambda item: f"It is now #{item['name']}."),
    shows(BoardDelete, lambda item: f"Deleted the {item['type']} {item['name']}."),
)
