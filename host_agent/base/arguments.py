"""Arguments that several operations take."""

from __future__ import annotations

from host_agent.base import arg

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    Scope = Literal["task", "workspace", "all"]

# Spelt out, because loading the enums of `shared.status` would slow every command.
AGENT_STATUSES = ("starting", "idle", "working", "blocked", "paused", "done", "exited")
MESSAGE_STATUSES = ("pending", "queued", "collected", "delivered", "replied", "not_delivered", "unconfirmed")
SCOPES: tuple[Scope, ...] = ("task", "workspace", "all")

# Help texts
KINDS = "claude, codex, gemini, opencode, aider, generic…"
MESSAGE_ID = "a message's id, or the start of it"

WAIT = arg.flag("--wait", "wait for the reply to a request, or else for the turn's end")
UNTIL = arg.text(
    "--until STATUS", "wait for this status instead", choices=MESSAGE_STATUSES + AGENT_STATUSES, default=None
)
TIMEOUT = arg.duration("--timeout DURATION", "how long to wait", default=300)
READY = arg.duration("--timeout DURATION", "how long to wait until it is ready", default=60)
TASK = arg.text("--task TASK", "by default your own", default=None)
YES = arg.flag("--yes", "don't ask first")
NEW_NAME = arg.text("--name NAME", "the new agent's name", default=None)
ENV = arg.variables("--env NAME[=VALUE]", "add to its environment; a name alone takes your value")
SEEN = arg.text("--seen DIGEST", "only if the dialog is still the one that `explain` showed", default=None)
PATIENCE = arg.duration(default=None)
PROXIES = arg.record(default=None)  # the caller's variables
SIZE = arg.record(default=None)  # of the caller's terminal
PEEK = arg.flag()  # a finished turn stays `done`
