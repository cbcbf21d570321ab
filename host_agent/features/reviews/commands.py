"""The operations about review notes."""

from host_agent.base.arguments import RECORD, TARGET, TASK
from host_agent.base.spec import BODY, CONTROL, FLAG, HOST, MESSAGING, PERSON, READING, TEXTS, Arg, Operation

COMMANDS = (
    Operation(
        "review_diff",
        "Publish the changes in a job's worktree as a diff artifact, to put notes on.",
        Arg("job", "JOB", "its id, or its child's name", required=True),
        TASK,
        does=CONTROL,
        example="parser",
    ),
    Operation(
        "review_add",
        "Put a note on lines of a diff: an artifact, or one given as text.",
        Arg("place", "PLACE", "PATH:LINE or PATH:FIRST-LAST, as numbered in the new file", required=True),
        Arg("text", "NOTE", "the note", required=True),
        Arg("body", "DIFF", "a unified diff", BODY),
        Arg("artifact", "--artifact NAME", "the diff artifact"),
        Arg("old", "--old", "number by the old file, for removed lines", FLAG),
        Arg("seen", "--seen SHA256", "only if the diff still has this hash"),
        TASK,
        does=MESSAGING,
        example='src/parse.py:40-42 "This drops the last token" --artifact parser.diff',
    ),
    Operation(
        "review_list",
        "List a Task's unresolved review notes.",
        Arg("all", "--all", "the resolved ones too", FLAG),
        TASK,
        does=READING,
    ),
    Operation(
        "review_send",
        "Hand review notes to an agent, as one message.",
        TARGET,
        Arg("note", "--note ID", "this note; by default all that are unresolved and unsent", TEXTS),
        Arg("ask", "--ask", "ask for a reply", FLAG),
        TASK,
        does=MESSAGING,
        example="parser --note 3f9a12c4",
    ),
    Operation(
        "review_resolve",
        "Mark review notes as resolved.",
        Arg("notes", "ID", "their ids", TEXTS, required=True),
        Arg("reopen", "--reopen", "mark them as unresolved", FLAG),
        TASK,
        does=MESSAGING,
        example="3f9a12c4",
    ),
)
INTERNAL = (
    Operation(
        "review_files",
        "A diff artifact's files and lines, numbered as for a note.",
        Arg("artifact", None, required=True),
        TASK,
        does=READING,
        who=PERSON,
    ),
    Operation("give_diff", "Send a job's changes.", RECORD, does=CONTROL, who=HOST),
)
