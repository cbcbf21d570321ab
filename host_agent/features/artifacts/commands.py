"""The operations about artifacts. Those that have the daemon read or write a path are not pre-approved."""

from host_agent.base.arguments import NAME, RECORD, TASK, TIMEOUT
from host_agent.base.spec import (
    BODY,
    CONTROL,
    COUNT,
    FLAG,
    HOST,
    MESSAGING,
    PERSON,
    PLUMBING,
    READING,
    READS,
    TEXTS,
    WRITES_IN,
    Arg,
    Operation,
)

_WAIT = Arg("wait", "--wait", "wait until it has been published", FLAG)

COMMANDS = (
    Operation(
        "artifact_publish",
        "Publish a file to the Task's Output, where any host can get it.",
        Arg("path", "FILE", "its path", required=True, opens=READS),
        Arg("name", "--name NAME", "by default the file's; a name that you give replaces what has it"),
        TASK,
        Arg("origin", None),  # what `path` stands for, such as the link that led to it
        does=CONTROL,
        example="build/report.pdf",
    ),
    Operation(
        "artifact_write",
        "Publish text to the Task's Output.",
        NAME,
        Arg("body", "TEXT", "the text", BODY, required=True),
        TASK,
        does=MESSAGING,
        example='result.md "All 212 tests pass"',
    ),
    Operation("artifact_list", "List a Task's Output.", TASK, does=READING),
    Operation(
        "artifact_show",
        "Read an artifact's text.",
        NAME,
        Arg("offset", "--offset N", "start at this byte", COUNT),
        Arg("bytes", "--bytes N", "read this many", COUNT, default=16_000),
        _WAIT,
        TIMEOUT,
        TASK,
        Arg("image", None, type=FLAG),  # give an image's content too
        does=READING,
        example="result.md --wait",
    ),
    Operation(
        "artifact_get",
        "Save an artifact as a file of its name.",
        NAME,
        Arg("to", "--to DIR", "the folder", default=".", opens=WRITES_IN),
        Arg("overwrite", "--overwrite", "replace a file that is there", FLAG),
        _WAIT,
        TIMEOUT,
        TASK,
        Arg("progress", None, type=FLAG),
        does=CONTROL,
        example="report.pdf --to downloads",
    ),
    Operation("artifact_delete", "Delete an artifact.", NAME, TASK, does=MESSAGING, example="report.pdf"),
)
INTERNAL = (
    Operation(
        "enclose",
        "Publish a message's files, and give the line that names them and these artifacts.",
        Arg("paths", None, type=TEXTS, opens=READS),
        Arg("names", None, type=TEXTS),
        does=PLUMBING,
    ),
    Operation(
        "artifact_upload",
        "Publish the file whose parts follow.",
        Arg("file", None, required=True),  # its own name
        Arg("name", None),
        TASK,
        Arg("attach", None, type=FLAG),  # name it as an attachment
        does=MESSAGING,
        who=PERSON,
    ),
    Operation(
        "artifact_download", "Send an artifact's parts, once checked.", NAME, TASK, does=READING, who=PERSON
    ),
    Operation("give_artifact", "Send an artifact.", RECORD, does=READING, who=HOST),
)
