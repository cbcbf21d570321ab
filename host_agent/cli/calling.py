"""Running a command's operation in the daemon, and showing its answer."""

from __future__ import annotations

import os
import sys

from host_agent.base.client import Client, caller_context
from host_agent.base.connecting import connect
from host_agent.base.home import Home
from host_agent.base.text import harmless
from host_agent.cli import output
from host_agent.cli.parsing import Invocation
from shared.errors import LongwireError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, BinaryIO


def begin(invocation: Invocation, client: Client | None = None) -> Client:
    client = client or connect(Home())
    context = (
        caller_context()
        if invocation.name in ("start", "run", "delegate", "guide", "routine_propose") or invocation.join_as
        else {}
    )
    wants_news = sys.stderr.isatty() and invocation.name not in ("status", "attach")
    client.request(
        invocation.name,
        invocation.args,
        invocation.body,
        join_as=invocation.join_as,
        wants_news=wants_news,
        **context,
    )
    return client


def call(invocation: Invocation, render: Callable[[Any], str], client: Client | None = None) -> int:
    client = begin(invocation, client)
    answer = client.answer(_ask)
    try:
        show(invocation, answer, render)
    except OSError:
        client.send({"taken": False})
        raise
    client.acknowledge(answer)
    return int(answer["exit"])


def show(invocation: Invocation, answer: dict[str, Any], render: Callable[[Any], str]) -> None:
    if invocation.as_json:
        output.as_json(answer["result"])
    else:
        output.result(render(answer["result"]))
    if answer.get("hint") and (not invocation.as_json or invocation.name == "messages"):
        output.aside(answer["hint"])  # that one's array has no place to say that it was cut short
    sys.stdout.flush()
    for news in answer.get("news", ()):
        output.aside(f"longwire: {news}")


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
