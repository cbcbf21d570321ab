"""The operations of teamwork. An underscore in a name is a space on the command line."""

from host_agent.base.operations.arguments import (
    KINDS,
    NAME,
    NEW_NAME,
    PATIENCE,
    PLACEMENT,
    READY,
    RECORD,
    TARGET,
    TASK,
    YES,
)
from host_agent.base.spec import (
    AGENT,
    BODY,
    CONTROL,
    DURATION,
    FLAG,
    HOST,
    MESSAGING,
    PERSON,
    READING,
    TEXTS,
    Arg,
    Operation,
)

_JOB = Arg("job", "JOB", "a job's id, the start of it, or its child's name", required=True)
_OWN_JOB = Arg("job", "JOB", "a job that you delegated; leave it out for your own")
_ROLE = Arg("role", "ROLE", "its name, such as reviewer", required=True)
_TASK = Arg("name", "TASK", "its name", required=True)
_USER = Arg("user", "--user NAME", "your name, as the others see it; by default your login name")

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
    Operation(
        "task_create",
        "Make a Task.",
        NAME,
        Arg("workspace", "--workspace NAME", "the workspace that it belongs to"),
        does=CONTROL,
        example="parser",
    ),
    Operation("task_list", "List Tasks.", does=READING),
    Operation(
        "task_show",
        "Show a Task's agents, jobs and roles.",
        Arg("name", "NAME", "by default your own"),
        does=READING,
    ),
    Operation(
        "task_share",
        "Print a token that lets one other person into a Task.",
        _TASK,
        Arg("role", "--role ROLE", "what they may do", default="viewer", choices=("viewer", "editor")),
        Arg("expires", "--expires DURATION", "how long the token works", DURATION, default=86400),
        _USER,
        does=CONTROL,
        who=PERSON,
        example="parser --role editor",
    ),
    Operation(
        "task_join",
        "Join another person's Task.",
        Arg("token", "TOKEN", "from `longwire task share`; - reads it", required=True),
        Arg("name", "--name NAME", "what to call the Task here"),
        _USER,
        Arg("workspace", "--workspace NAME", "the workspace that it is to be in"),
        Arg("preview", "--preview", "only check the token, and show whose it is", FLAG),
        YES,
        does=CONTROL,
        who=PERSON,
        example="lw1_…",
    ),
    Operation(
        "task_unshare",
        "Stop sharing a Task, or leave another person's.",
        _TASK,
        Arg("who", "WHO", "one person's name, or a share's id; by default everyone"),
        does=CONTROL,
        who=PERSON,
        example="parser bob",
    ),
    Operation(
        "role_claim", "Claim a role in your Task.", _ROLE, does=MESSAGING, who=AGENT, example="reviewer"
    ),
    Operation(
        "role_release",
        "Give up a role.",
        _ROLE,
        TASK,
        does=MESSAGING,
        for_hosts=True,
        example="reviewer",
    ),
    Operation("role_list", "List roles and their holders.", does=READING),
    Operation(
        "release",
        "Let through the messages that the loop guard holds for an agent.",
        TARGET,
        does=CONTROL,
        who=PERSON,
        at_target=True,
        example="reviewer",
    ),
    Operation(
        "recap",
        "Show what needs you, what finished and what failed, on every host.",
        Arg("since", "--since DURATION", "how far back to look", DURATION, default=43200),
        does=READING,
        who=PERSON,
        example="--since 12h",
    ),
)
INTERNAL = (
    Operation("vet_job", "Say whether a job could be opened.", RECORD, does=CONTROL, who=HOST),
    Operation("open_job", "Start a job's child.", RECORD, PATIENCE, does=CONTROL, who=HOST),
    Operation("take_commits", "Receive a bundle for a project.", RECORD, does=CONTROL, who=HOST),
    Operation("give_commits", "Send a job's work as a bundle.", RECORD, does=CONTROL, who=HOST),
    Operation("keep_leftovers", "Put merged leftovers on a job's branch.", RECORD, does=CONTROL, who=HOST),
    Operation("dismiss_job", "Undo `open_job`.", RECORD, does=CONTROL, who=HOST),
    Operation("mail_recap", "This host's part of a recap.", RECORD, does=READING, who=HOST),
)
