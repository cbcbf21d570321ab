"""Types an answer of one's own into an agent's question dialog, looking again before every key."""

import re
import time
from collections.abc import Callable

from host_agent.agents.terminal import dialogs, matching
from host_agent.agents.terminal.watch import Watch
from host_agent.base.text import one_line
from host_agent.kinds.text import defuse
from host_agent.terminal.holder import wire
from host_agent.terminal.modes import bracketed
from shared import limits
from shared.errors import LongwireError


async def answer(watch: Watch, text: str, seen: str | None) -> None:
    await watch.probe()
    text = defuse(watch.kind, one_line(text))
    key = _own_answer_key(watch, seen)
    if not 0 < len(text) <= limits.MAX_ANSWER:
        raise LongwireError(
            "usage", f"Give an answer of 1 to {limits.MAX_ANSWER} characters, or attach to type it."
        )
    await _type_when(watch, lambda: dialogs.digest(watch) == seen, key.encode())
    await dialogs.steady_digest(watch)
    shown = _times_shown(watch, text)
    await _type_when(watch, lambda: dialogs.digest(watch) != seen, bracketed(text.encode()))
    # Enter only once the text shows: until then it might choose something else.
    await _type_when(watch, lambda: _times_shown(watch, text) > shown, b"\r")
    await dialogs.steady_digest(watch)
    watch.look()


def _own_answer_key(watch: Watch, seen: str | None) -> str:
    if (current := dialogs.digest(watch)) is None or watch.shell:
        raise _refused(dialogs.NO_DIALOG)
    if (dialog := watch.read().dialog) != "question":
        raise _refused(f"This dialog ({dialog}) is not a question. Only a person may approve or deny it.")
    if current != seen:
        raise _refused(dialogs.DIALOG_CHANGED)
    screen = "\n".join(watch.console.screen.view().lines)
    if not (found := watch.kind.own_answer and re.search(watch.kind.own_answer, screen, re.MULTILINE)):
        raise _refused("Longwire can't safely type an answer into this question. Attach to answer it.")
    return found[1]


async def _type_when(watch: Watch, is_ready: Callable[[], bool], keys: bytes) -> None:
    console, deadline = watch.console, time.monotonic() + dialogs.REACTION_TIMEOUT
    while not console.exited and (left := deadline - time.monotonic()) > 0:
        may_type = watch.read().dialog == "question" and is_ready()
        if may_type and await console.type_if_unchanged(wire.PRESS, keys):
            return
        await watch.news(min(left, 0.1))
    raise LongwireError("send_failed", "The question did not take the answer. Attach and look.")


def _times_shown(watch: Watch, text: str) -> int:
    """However wrapping has put spaces and borders into it. Its letters will do, if it has any."""
    screen = "".join(watch.console.screen.view().lines)
    if letters := re.sub(r"\W", "", text):
        return re.sub(r"\W", "", screen).count(letters)
    return matching.squash(screen).count(matching.squash(text))


def _refused(message: str) -> LongwireError:
    return LongwireError("agent_not_ready", message)
