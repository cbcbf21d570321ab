"""Arguments that several operations take."""

from host_agent.base.spec import BODY, DATA, DURATION, FLAG, REST, TEXTS, Arg

# Spelt out, because loading the enums of `shared.status` would slow every command.
AGENT_STATUSES = ("starting", "idle", "working", "blocked", "paused", "done", "exited")
MESSAGE_STATUSES = ("pending", "queued", "collected", "delivered", "replied", "not_delivered", "unconfirmed")
INTERFACES = ("terminal", "chat")
MODES = ("read-only", "ask", "edit", "full")  # from narrow to wide
SCOPES = ("task", "workspace", "all")
KINDS = "claude, codex, gemini, opencode, aider, generic…"  # as help names them

TARGET = Arg("target", "TARGET", "an agent: name, name@host, id or self", required=True)
MESSAGE = Arg("id", "MESSAGE_ID", "a message's id, or the start of it", required=True)
NAME = Arg("name", "NAME", "its name", required=True)
TEXT_BODY = Arg("body", "BODY", "the text", BODY, required=True)
WAIT = Arg("wait", "--wait", "wait for the reply to a request, or else for the turn's end", FLAG)
UNTIL = Arg(
    "until", "--until STATUS", "wait for this status instead", choices=MESSAGE_STATUSES + AGENT_STATUSES
)
TIMEOUT = Arg("timeout", "--timeout DURATION", "how long to wait", DURATION, default=300)
READY = Arg("timeout", "--timeout DURATION", "how long to wait until it is ready", DURATION, default=60)
TASK = Arg("task", "--task TASK", "by default your own")
YES = Arg("yes", "--yes", "don't ask first", FLAG)
NEW_NAME = Arg("name", "--name NAME", "the new agent's name")
ENV = Arg("env", "--env NAME[=VALUE]", "add to its environment; a name alone takes your value", TEXTS)
RECORD = Arg("data", None, type=DATA)  # what one daemon gives another
PATIENCE = Arg("timeout", None, type=DURATION)
PROXIES = Arg("proxies", None, type=DATA)  # the caller's variables
SIZE = Arg("size", None, type=DATA)
PEEK = Arg("peek", None, type=FLAG)  # a finished turn stays `done`
SEEN = Arg("seen", "--seen DIGEST", "only if the dialog is still the one that `explain` showed")
TUNING = (
    Arg("model", "--model MODEL", "the model, by the agent's own name for it"),
    Arg("effort", "--effort EFFORT", "the reasoning effort"),
    Arg("mode", "--mode MODE", "the permission mode", choices=MODES),
)
PLACEMENT = (
    Arg("host", "--host HOST", "the host to run it on"),
    Arg("cwd", "--cwd DIR", "its working folder"),
    Arg("task", "--task TASK", "the Task that it joins"),
    Arg("interface", "--interface INTERFACE", "how it is driven", default="terminal", choices=INTERFACES),
    *TUNING,
    ENV,
    Arg("no_inbox", "--no-inbox", "refuse messages to it", FLAG),
    Arg("args", "ARGS", "passed on to the agent's program", REST),
)
LAUNCH = (*PLACEMENT, Arg("prompt", "--prompt TEXT", "its first prompt"), SIZE)
