"""Running a command's operation in the daemon, and showing its answer."""

from __future__ import annotations

import os
import sys

from host_agent.base.client import Client, caller_context
from host_agent.base.connecting import connect
from host_agent.base.home import Home
from host_agent.base.text import harmless
from host_agent.cli_support import output
from host_agent.cli_support.output import Json
from host_agent.cli_support.parsing import FILES_OPENED, Invocation
from shared.errors import LongwireError, only_a_person

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, BinaryIO


_NEED_CONTEXT = ("start", "run", "delegate", "guide", "routine_propose")  # the folder and the environment


def begin(invocation: Invocation, client: Client | None = None) -> Client:
    client = client or connect(Home())
    needs_context = invocation.name in _NEED_CONTEXT or invocation.join_as or invocation.args.get("env")
    context = caller_context() if needs_context else {}
    wants_news = sys.stderr.isatty() and invocation.name not in ("status", "attach")
    client.request(
        invocation.name,
        invocation.args,
        invocation.body,
        join_as=invocation.join_as,
        wants_news=wants_news,
        in_foreground=_is_in_foreground(),
        files=sorted(FILES_OPENED),
        **context,
    )
    return client


def exchange(invocation: Invocation, client: Client | None = None) -> Json:
    """The last frame of the answer. Meanwhile a terminal gets the questions, and a transfer's progress."""
    client = begin(invocation, client)
    if not is_watched(invocation):
        return client.answer(_ask)
    from host_agent.cli_support.progress import Meter, transfer_in

    with Meter(transfer_in(invocation)) as meter:
        return client.answer(_ask, heed=meter.heed)


def is_watched(invocation: Invocation) -> bool:
    return sys.stderr.isatty() and not invocation.as_json


def ask_daemon(client: Client, operation: str, **args: object) -> Any:
    """A result that a command needs on the way to its own."""
    try:
        client.request(operation, args)
        return client.answer()["result"]
    finally:
        client.close()


def call(invocation: Invocation, render: Callable[[Any], str], client: Client | None = None) -> int:
    client = client or connect(Home())
    answer = exchange(invocation, client)
    try:
        show(invocation, answer, render)
    except OSError:
        client.send({"taken": False})
        raise
    client.acknowledge(answer)
    return int(answer["exit"])


def show(invocation: Invocation, answer: Json, render: Callable[[Any], str]) -> None:
    if invocation.as_json:
        output.as_json(answer["result"])
    else:
        output.result(render(answer["result"]))
    if answer.get("hint") and (not invocation.as_json or invocation.name == "messages"):
        output.aside(answer["hint"])  # that one's array has no place to say that it was cut short
    sys.stdout.flush()
    output.news(answer)


def show_own(invocation: Invocation, result: object, text: str, hint: str | None = None) -> None:
    """A result that didn't come from the daemon."""
    show(invocation, {"result": result, "hint": hint}, lambda _: text)


def require_person(deed: str) -> None:
    """For what no daemon checks, since it happens without one."""
    if os.environ.get("LONGWIRE_TOKEN") or os.environ.get("LONGWIRE_AGENT_ID"):
        raise only_a_person(deed)


def _is_in_foreground() -> bool:
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False


def _ask(question: str, optional: bool) -> bool:
    if terminal := _terminal():
        with terminal:
            print(harmless(question), "[y/N] ", end="", file=sys.stderr, flush=True)
            return terminal.readline().strip().lower() in (b"y", b"yes")
    if optional:
        return False
    raise LongwireError(
        "confirmation_required", f"{question} There is no terminal to ask on; add --yes to agree."
    )


def _terminal() -> BinaryIO | None:
    """Standard input may have carried a token, and then the person is still at the terminal."""
    try:
        if os.isatty(0):
            return open(0, "rb", closefd=False)
        return open("/dev/tty", "rb") if os.isatty(2) else None
    except OSError:
        return None
