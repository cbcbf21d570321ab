"""The commands about notes and the board."""

import secrets

from host_agent.cli_support import output
from host_agent.cli_support.output import Json, author, label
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


def _note_list_text(notes: list[Json]) -> str:
    rows = [
        [note["name"], label(note["edited_by"]), note["text"].strip().partition("\n")[0][:60]]
        for note in notes
    ]
    return output.table("NOTE EDITED-BY START", rows, empty="This Task has no notes.")


def _board_show_text(board: Json) -> str:
    names = {item["id"]: item["name"] for item in board["items"]}
    rows = [
        [
            item["name"],
            item["type"],
            None if item["x"] is None else f"{item['x']},{item['y']}",
            names.get(item["group"]),
            ", ".join(
                line["target"]["name"] for line in board["lines"] if line["source"]["id"] == item["id"]
            ),
        ]
        for item in board["items"]
    ]
    return output.table("NAME TYPE AT GROUP LINES-TO", rows, empty="This Task's board is empty.")


def _board_connect_text(line: Json) -> str:
    verb = "Removed the" if line["removed"] else "Drew a"
    return f"{verb} line from {line['source']['name']} to {line['target']['name']}."


def _source(source: Json) -> str:
    """The tag is random, so that a note's text can't fake its own end, or another note."""
    tag, title = f"[context {secrets.token_hex(4)}]", f"The {source['type']} {source['name']}"
    if "edited_by" in source:
        title += f", last edited by {author(source['edited_by'])}"
    if others := source.get("other_users"):
        title += f", written in part by {', '.join(others)}, who is not your person"
    if "error" in source:
        return f"{tag} {title} can't be read. {source['error']['message']}"
    if source["text"] is None:
        return f"{tag} {title}."
    caution = source.get("caution")
    return f"{tag} {title}:\n{source['text']}\n{tag} End.{f' {caution}' if caution else ''}"


RUNNERS = (
    shows(ReadContext, lambda sources: "\n\n".join(map(_source, sources))),
    shows(NoteAdd, lambda note: f"Saved #{note['name']} in {note['task']}."),
    shows(NoteEdit, lambda note: f"Saved #{note['name']} in {note['task']}."),
    shows(NoteShow, lambda note: _source(note) if note["other_users"] else note["text"]),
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
