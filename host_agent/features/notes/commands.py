"""The operations about notes and the board. An agent's changes are as harmless as its messages."""

from host_agent.base.arguments import NAME, TASK
from host_agent.base.spec import BODY, FLAG, MESSAGING, READING, TEXTS, Arg, Operation

_TEXT = Arg("body", "TEXT", "the text", BODY, required=True)

COMMANDS = (
    Operation(
        "context",
        "Read the notes and terminals that have a line into you, or that a message refers to as #name.",
        Arg("agent", "AGENT", "for a person: whose context"),
        does=READING,
    ),
    Operation(
        "note_add",
        "Put a note on the Task's board.",
        NAME,
        _TEXT,
        Arg("to", "--to AGENT", "draw a line from it to this agent", TEXTS),
        TASK,
        does=MESSAGING,
        example='plan "1. Parse  2. Check" --to reviewer',
    ),
    Operation(
        "note_edit",
        "Replace a note's text, or add to it.",
        NAME,
        _TEXT,
        Arg("append", "--append", "add a line at its end", FLAG),
        Arg("base", "--base TEXT", "the text that you began with, so that others' edits since then stay"),
        TASK,
        does=MESSAGING,
        example='plan "3. Ship" --append',
    ),
    Operation("note_show", "Read a note.", NAME, TASK, does=READING, example="plan"),
    Operation("note_list", "List a Task's notes.", TASK, does=READING),
    Operation("note_delete", "Delete a note.", NAME, TASK, does=MESSAGING, example="plan"),
    Operation("board_show", "List what is on a Task's board, where, and its lines.", TASK, does=READING),
    Operation(
        "board_group",
        "Make a group. A line from it stands for one from each member.",
        NAME,
        Arg("member", "--member NAME", "put this in it", TEXTS),
        TASK,
        does=MESSAGING,
        example="specs --member plan",
    ),
    Operation(
        "board_place",
        "Move something on the board. A note takes 260 by 180, and an agent 220 by 80.",
        Arg("name", "NAME", "an item or an agent", required=True),
        Arg("at", "--at X,Y", "its top left corner, from its group's if it has one"),
        Arg("size", "--size W,H", "its width and height"),
        Arg("group", "--group GROUP", "move it into this group"),
        Arg("no_group", "--no-group", "take it out of its group", FLAG),
        TASK,
        does=MESSAGING,
        example="plan --at 300,40",
    ),
    Operation(
        "board_arrange",
        "Move several things on the board at once.",
        Arg("put", "--put NAME=X,Y", "its top left corner, from its group's if it has one", TEXTS),
        TASK,
        does=MESSAGING,
        example="--put plan=0,0 --put reviewer=340,0",
    ),
    Operation(
        "board_connect",
        "Draw a line. An agent reads what has a line into it.",
        Arg("source", "FROM", "an item or an agent", required=True),
        Arg("target", "TO", "likewise", required=True),
        Arg("remove", "--remove", "take the line away", FLAG),
        TASK,
        does=MESSAGING,
        example="plan reviewer",
    ),
    Operation(
        "board_rename",
        "Rename a note or a group.",
        NAME,
        Arg("new_name", "NEW_NAME", "its new name", required=True),
        TASK,
        does=MESSAGING,
        example="plan roadmap",
    ),
    Operation("board_delete", "Delete a note or a group.", NAME, TASK, does=MESSAGING, example="specs"),
)
