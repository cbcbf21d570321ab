"""The operations about jobs."""

from host_agent.base.arguments import (
    KINDS,
    NEW_NAME,
    PATIENCE,
    PLACEMENT,
    READY,
    RECORD,
)
from host_agent.base.spec import (
    BODY,
    CONTROL,
    FLAG,
    HOST,
    MESSAGING,
    READING,
    TEXTS,
    Arg,
    Operation,
)

_JOB = Arg("job", "JOB", "a job's id, the start of it, or its child's name", required=True)
_OWN_JOB = Arg("job", "JOB", "a job that you delegated; leave it out for your own")

COMMANDS = (
    Operation(
        "delegate",
        "Open a child agent for a job, then end your turn: its result comes as a message. See `guide` first.",
        Arg("body", "BRIEF", "what to do, and what to report", BODY),
        Arg("kind", "--kind KIND", KINDS),
        NEW_NAME,
        Arg("worktree", "--worktree", "give it its own checkout, on a new branch", FLAG),
        Arg("branch", "--branch BRANCH", "that branch's name"),
        Arg(
            "batch",
            "--batch FILE",
            "several jobs, each a line of JSON with a brief and these options; as a tool, "
            "the lines themselves",
        ),
        *PLACEMENT,
        READY,
        does=CONTROL,
        example='"Fix the flaky test" --kind codex --worktree',
    ),
    Operation("guide", "Read the advice on which kind, model and effort to delegate to.", does=READING),
    Operation(
        "job_list", "List jobs.", Arg("open", "--open", "only those not yet ended", FLAG), does=READING
    ),
    Operation(
        "job_show",
        "Show a job, and its whole result.",
        _JOB,
        does=READING,
        for_hosts=True,
        example="3f9a12c4",
    ),
    Operation(
        "job_done",
        "Say that a job is done.",
        _OWN_JOB,
        Arg("text", "TEXT", "its result"),
        does=MESSAGING,
        for_hosts=True,
        example='"All tests pass"',
    ),
    Operation(
        "job_fail",
        "Say that a job can't be done.",
        _OWN_JOB,
        Arg("text", "TEXT", "why"),
        does=MESSAGING,
        for_hosts=True,
        example='"No GPU here"',
    ),
    Operation(
        "job_merge",
        "Merge a job's worktree into the branch that it was delegated from.",
        _JOB,
        Arg("into", "--into BRANCH", "merge into this branch instead, which must be checked out"),
        Arg(
            "include",
            "--include PATH",
            "take this likely secret or large file; a folder or pattern too",
            TEXTS,
        ),
        Arg("exclude", "--exclude PATH", "leave this uncommitted file, folder or pattern behind", TEXTS),
        does=CONTROL,
        for_hosts=True,
        example="3f9a12c4",
    ),
)
INTERNAL = (
    Operation("vet_job", "Say whether a job could be opened.", RECORD, does=CONTROL, who=HOST),
    Operation("open_job", "Start a job's child.", RECORD, PATIENCE, does=CONTROL, who=HOST),
    Operation("take_commits", "Receive a bundle for a project.", RECORD, does=CONTROL, who=HOST),
    Operation("give_commits", "Send a job's work as a bundle.", RECORD, does=CONTROL, who=HOST),
    Operation("keep_leftovers", "Put merged leftovers on a job's branch.", RECORD, does=CONTROL, who=HOST),
    Operation("dismiss_job", "Undo `open_job`.", RECORD, does=CONTROL, who=HOST),
)
