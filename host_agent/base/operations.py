"""Every operation, declared once. The CLI, the MCP server and other hosts are doors onto this table."""

from host_agent.base.spec import (
    AGENT,
    BODY,
    CONTROL,
    COUNT,
    DATA,
    DURATION,
    FLAG,
    HOST,
    MESSAGING,
    PERSON,
    PLUMBING,
    READING,
    REST,
    SWITCH,
    TEXTS,
    Arg,
    Operation,
)

AGENT_STATUSES = ("starting", "idle", "working", "blocked", "paused", "done", "exited")
MESSAGE_STATUSES = ("pending", "queued", "collected", "delivered", "replied", "not_delivered", "unconfirmed")
INTERFACES = ("terminal", "chat")
MODES = ("read-only", "ask", "edit", "full")

_TARGET = Arg("target", "TARGET", "an agent: name, name@host, id or self", required=True)
_MESSAGE = Arg("id", "MESSAGE_ID", "a message's id, or the start of it", required=True)
_BODY = Arg("body", "BODY", "the text", BODY, required=True)
_WAIT = Arg("wait", "--wait", "wait for the reply to a request, or else for the turn's end", FLAG)
_UNTIL = Arg(
    "until", "--until STATUS", "wait for this status instead", choices=MESSAGE_STATUSES + AGENT_STATUSES
)
_TIMEOUT = Arg("timeout", "--timeout DURATION", "how long to wait", DURATION, default=300)
_READY = Arg("timeout", "--timeout DURATION", "how long to wait until it is ready", DURATION, default=60)
_YES = Arg("yes", "--yes", "don't ask first", FLAG)
_NEW_NAME = Arg("name", "--name NAME", "the new agent's name")
_ENV = Arg("env", "--env NAME=VALUE", "add to its environment", TEXTS)
_SIZE = Arg("size", None, type=DATA)
_SEEN = Arg("seen", "--seen DIGEST", "only if the dialog is still the one that `explain` showed")
_TUNING = (
    Arg("model", "--model MODEL", "the model, by the agent's own name for it"),
    Arg("effort", "--effort EFFORT", "the reasoning effort"),
    Arg("mode", "--mode MODE", "the permission mode", choices=MODES),
)
_LAUNCH = (
    Arg("host", "--host HOST", "the host to run it on"),
    Arg("cwd", "--cwd DIR", "its working folder"),
    Arg("task", "--task TASK", "the Task that it joins"),
    Arg("interface", "--interface INTERFACE", "how it is driven", default="terminal", choices=INTERFACES),
    *_TUNING,
    Arg("prompt", "--prompt TEXT", "its first prompt"),
    _ENV,
    Arg("no_inbox", "--no-inbox", "refuse messages to it", FLAG),
    Arg("args", "ARGS", "passed on to the agent's program", REST),
    _SIZE,
)

_MESSAGES = (
    Operation(
        "send",
        "Send an agent a message. It arrives as a turn when the agent is ready.",
        _TARGET,
        _BODY,
        Arg("ask", "--ask", "ask for a reply, which comes to you as a message", FLAG),
        _WAIT,
        _UNTIL,
        _TIMEOUT,
        Arg("now", "--now", "reach a working agent at its next safe point", FLAG),
        Arg("key", "--key KEY", "make a retry safe: the same key gives the same message"),
        does=MESSAGING,
        example='reviewer "Review the last commit" --ask',
    ),
    Operation(
        "reply", "Reply to a message.", _MESSAGE, _BODY, does=MESSAGING, example='3f9a12c4 "Looks good"'
    ),
    Operation(
        "message",
        "Show a message, or wait on it.",
        _MESSAGE,
        Arg("body", "--body", "give its exact text", FLAG),
        _WAIT,
        _UNTIL,
        _TIMEOUT,
        does=MESSAGING,
        example="3f9a12c4 --until delivered",
    ),
    Operation(
        "messages",
        "List messages, oldest first.",
        Arg("agent", "--agent TARGET", "only those from or to this agent"),
        Arg("status", "--status STATUS", "only those with this status", choices=MESSAGE_STATUSES),
        Arg("last", "--last N", "only the newest N", COUNT),
        does=MESSAGING,
        example="--status not_delivered",
    ),
    Operation("inbox", "Take your unread messages.", does=MESSAGING),
    Operation(
        "cancel", "Take back a message not yet delivered.", _MESSAGE, does=MESSAGING, example="3f9a12c4"
    ),
    Operation(
        "notify",
        "Tell your person something.",
        _BODY,
        does=MESSAGING,
        who=AGENT,
        example='"The build is green"',
    ),
)

_AGENTS = (
    Operation(
        "start",
        "Start an agent in the background.",
        Arg("name", "NAME", "its name", required=True),
        Arg("kind", "--kind KIND", "claude, codex, gemini, opencode, aider, generic…", required=True),
        *_LAUNCH,
        _READY,
        does=CONTROL,
        example="reviewer --kind claude --host gpu",
    ),
    Operation(
        "run",
        "Start an agent and attach to it.",
        Arg("kind", "KIND", "claude, codex, gemini, opencode, aider, generic…", required=True),
        _NEW_NAME,
        *_LAUNCH,
        does=CONTROL,
        who=PERSON,
        example="claude --name lead",
    ),
    Operation(
        "list",
        "List the agents on every host.",
        Arg("all", "--all", "archived ones too", FLAG),
        Arg("tree", "--tree", "show who started whom", FLAG),
        does=READING,
    ),
    Operation("whoami", "Show who Longwire takes you for.", does=READING),
    Operation(
        "attach",
        "Connect your terminal to an agent's.",
        _TARGET,
        Arg("read_only", "--read-only", "watch without typing", FLAG),
        _SIZE,
        does=CONTROL,
        who=PERSON,
        at_target=True,
        example="reviewer",
    ),
    Operation(
        "read",
        "Read an agent's screen and what scrolled off it.",
        _TARGET,
        Arg("lines", "--lines N", "only the last N lines", COUNT),
        does=READING,
        at_target=True,
        example="reviewer --lines 40",
    ),
    Operation(
        "transcript",
        "Read an agent's conversation.",
        _TARGET,
        Arg("last", "--last N", "only the last N entries", COUNT),
        does=READING,
        at_target=True,
        example="reviewer --last 10",
    ),
    Operation(
        "explain",
        "Show what gave an agent's status, and what its messages wait for.",
        _TARGET,
        does=READING,
        at_target=True,
        example="reviewer",
    ),
    Operation(
        "wait",
        "Wait until an agent has settled or is blocked.",
        _TARGET,
        Arg("until", "--until STATUS", "wait for this status instead", choices=AGENT_STATUSES),
        _TIMEOUT,
        does=READING,
        example="reviewer --timeout 10m",
    ),
    Operation(
        "report",
        "State your own status.",
        Arg("status", "STATUS", required=True, choices=("idle", "working", "blocked")),
        does=CONTROL,
        who=AGENT,
        example="working",
    ),
    Operation(
        "keys",
        "Press keys in an agent's terminal.",
        _TARGET,
        Arg("keys", "KEY", "a name such as esc or enter, ctrl+x, or one character", TEXTS, required=True),
        does=CONTROL,
        at_target=True,
        example="reviewer esc",
    ),
    Operation(
        "approve",
        "Accept the dialog on an agent's screen.",
        _TARGET,
        _SEEN,
        does=CONTROL,
        at_target=True,
        example="reviewer",
    ),
    Operation(
        "deny",
        "Decline the dialog on an agent's screen.",
        _TARGET,
        _SEEN,
        does=CONTROL,
        at_target=True,
        example="reviewer",
    ),
    Operation(
        "answer",
        "Answer the question that an agent asks. It never answers an approval.",
        _TARGET,
        Arg("text", "TEXT", "the answer; one line for each question", required=True),
        _SEEN,
        does=CONTROL,
        at_target=True,
        example='reviewer "Use SQLite"',
    ),
    Operation(
        "stop",
        "End an agent and all its processes.",
        _TARGET,
        does=CONTROL,
        at_target=True,
        example="reviewer",
    ),
    Operation(
        "resume",
        "Start an exited agent again, in its conversation.",
        _TARGET,
        _ENV,
        _READY,
        does=CONTROL,
        at_target=True,
        example="reviewer",
    ),
    Operation(
        "fork",
        "Start a new agent from a copy of a conversation.",
        _TARGET,
        _NEW_NAME,
        _ENV,
        _READY,
        does=CONTROL,
        at_target=True,
        example="reviewer --name second",
    ),
    Operation(
        "configure",
        "Change an agent's settings. A new model, effort or mode restarts it in its conversation.",
        _TARGET,
        *_TUNING,
        Arg("now", "--now", "treat every message to it as sent with --now", SWITCH),
        _READY,
        does=CONTROL,
        at_target=True,
        example="reviewer --mode edit",
    ),
    Operation(
        "rename",
        "Change or clear an agent's name.",
        _TARGET,
        Arg("name", "NAME", "the new name"),
        Arg("clear", "--clear", "leave it without a name", FLAG),
        does=CONTROL,
        at_target=True,
        example="reviewer critic",
    ),
    Operation(
        "archive",
        "Stop an agent, free its name and keep its history.",
        _TARGET,
        does=CONTROL,
        at_target=True,
        example="reviewer",
    ),
    Operation(
        "delete",
        "Stop an agent and forget it.",
        _TARGET,
        _YES,
        does=CONTROL,
        at_target=True,
        example="reviewer",
    ),
)

_HOSTS = (
    Operation(
        "enroll",
        "Join this host to an account.",
        Arg("token", "TOKEN", "from `longwire invite` or `longwire-relay invite`; - reads it", required=True),
        Arg("name", "--name NAME", "this host's name"),
        Arg("ca", "--ca FILE", "trust this certificate authority for the relay"),
        Arg("private_network", "--private-network", "allow ws:// beyond this machine", FLAG),
        _YES,
        does=CONTROL,
        who=PERSON,
        example="lw1_… --name laptop",
    ),
    Operation(
        "invite",
        "Print a token that adds one host to this account.",
        Arg("expires", "--expires DURATION", "how long it works", DURATION, default=900),
        does=CONTROL,
        who=PERSON,
    ),
    Operation("hosts", "List this account's hosts.", does=READING),
    Operation(
        "revoke",
        "Shut a host out for good.",
        Arg("host", "HOST", "its name or id", required=True),
        Arg("invited", "--invited", "also the hosts that it invited", FLAG),
        _YES,
        does=CONTROL,
        who=PERSON,
        example="old-laptop",
    ),
    Operation("status", "Show whether the daemon runs and the relay is connected.", does=READING),
    Operation(
        "down",
        "Stop the daemon. Agents live on.",
        Arg("agents", "--agents", "stop the agents too", FLAG),
        does=CONTROL,
        who=PERSON,
    ),
)

_PLUMBING = (
    Operation("hook", "An agent's lifecycle event.", Arg("event", None, type=DATA), does=PLUMBING, who=AGENT),
    Operation(
        "launch",
        "Another host's `start`.",
        Arg("order", None, type=DATA),
        Arg("timeout", None, type=DURATION),
        does=PLUMBING,
        who=HOST,
    ),
    Operation("lost_reply", "Fetch a reply that expired on its way.", _MESSAGE, does=PLUMBING, who=HOST),
)

GROUPS = {"Agents": _AGENTS, "Messages": _MESSAGES, "Hosts": _HOSTS}
OPERATIONS = {operation.name: operation for operation in (*_AGENTS, *_MESSAGES, *_HOSTS, *_PLUMBING)}
ALIASES = {"prompt": "send"}


def preapproved() -> list[str]:
    return [name for name, operation in OPERATIONS.items() if operation.does in (MESSAGING, READING)]
