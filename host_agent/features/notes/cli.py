"""The commands about notes and the board."""

import secrets

from host_agent.cli_support import output
from host_agent.cli_support.calling import call
from host_agent.cli_support.output import Json, author, label
from host_agent.cli_support.parsing import Invocation


def run_context(invocation: Invocation) -> int:
    return call(invocation, lambda sources: "\n\n".join(map(_source, sources)))


def run_note_add(invocation: Invocation) -> int:
    return call(invocation, lambda note: f"Saved #{note['name']} in {note['task']}.")


run_note_edit = run_note_add


def run_note_show(invocation: Invocation) -> int:
    return call(invocation, lambda note: _source(note) if note["other_users"] else note["text"])


def run_note_list(invocation: Invocation) -> int:
    def render(notes: list[Json]) -> str:
        rows = [
            [note["name"], label(note["edited_by"]), note["text"].strip().partition("\n")[0][:60]]
            for note in notes
        ]
        return output.table("NOTE EDITED-BY START", rows, empty="This Task has no notes.")

    return call(invocation, render)


def run_board_delete(invocation: Invocation) -> int:
    return call(invocation, lambda item: f"Deleted the {item['type']} {item['name']}.")


run_note_delete = run_board_delete


def run_board_show(invocation: Invocation) -> int:
    def render(board: Json) -> str:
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

    return call(invocation, render)


def run_board_group(invocation: Invocation) -> int:
    return call(invocation, lambda group: f"Made the group {group['name']}.")


def run_board_place(invocation: Invocation) -> int:
    return call(invocation, lambda item: f"Moved {item['name']}.")


def run_board_arrange(invocation: Invocation) -> int:
    return call(invocation, lambda board: f"Arranged the board of {board['task']}.")


def run_board_rename(invocation: Invocation) -> int:
    return call(invocation, lambda item: f"It is now #{item['name']}.")


def run_board_connect(invocation: Invocation) -> int:
    def render(line: Json) -> str:
        verb = "Removed the" if line["removed"] else "Drew a"
        return f"{verb} line from {line['source']['name']} to {line['target']['name']}."

    return call(invocation, render)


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
