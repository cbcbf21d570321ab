"""Arguments that several operations take."""

from __future__ import annotations

from host_agent.base import arg
from host_agent.base.spec import Arguments

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    Interface = Literal["terminal", "chat"]
    Mode = Literal["read-only", "ask", "edit", "full"]
    Scope = Literal["task", "workspace", "all"]

# Spelt out, because loading the enums of `shared.status` would slow every command.
AGENT_STATUSES = ("starting", "idle", "working", "blocked", "paused", "done", "exited")
MESSAGE_STATUSES = ("pending", "queued", "collected", "delivered", "replied", "not_delivered", "unconfirmed")
INTERFACES: tuple[Interface, ...] = ("terminal", "chat")
MODES: tuple[Mode, ...] = ("read-only", "ask", "edit", "full")  # from narrow to wide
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


class TuningArguments(Arguments):
    model: str | None = arg.text("--model MODEL", "the model, by the agent's own name for it", default=None)
    effort: str | None = arg.text("--effort EFFORT", "the reasoning effort", default=None)
    mode: Mode | None = arg.choice("--mode MODE", "the permission mode", choices=MODES, default=None)


class PlacementArguments(TuningArguments):
    host: str | None = arg.text("--host HOST", "the host to run it on", default=None)
    cwd: str | None = arg.text("--cwd DIR", "its working folder", default=None)
    task: str | None = arg.text("--task TASK", "the Task that it joins", default=None)
    interface: Interface = arg.choice(
        "--interface INTERFACE", "how it is driven", choices=INTERFACES, default="terminal"
    )
    env: list[str] = ENV
    no_inbox: bool = arg.flag("--no-inbox", "refuse messages to it")
    args: list[str] = arg.rest("ARGS", "passed on to the agent's program")


class LaunchArguments(PlacementArguments):
    prompt: str | None = arg.text("--prompt TEXT", "its first prompt", default=None)
    size: object = SIZE
