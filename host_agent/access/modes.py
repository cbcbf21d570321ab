"""How wide a permission mode is, and which one an agent really runs in."""

from itertools import pairwise

from host_agent.base.operations.arguments import MODES
from host_agent.kinds.kind import Kind, Mode
from shared.errors import not_allowed

FULL: Mode = "full"
_UNSTATED: Mode = "ask"
_NO_QUESTIONS = ("--dangerously-skip-permissions", "--dangerously-bypass-approvals-and-sandbox", "--yolo")


def is_wider(mode: str, than: str) -> bool:
    return MODES.index(mode) > MODES.index(than)


def narrowest(*modes: Mode) -> Mode:
    return min(modes, key=MODES.index)


def effective_mode(kind: Kind, mode: Mode | None, args: list[str]) -> Mode:
    """What it may pass on to a child. A mode that nobody stated is in the agent's own settings, unseen."""
    if set(kind.arguments.modes) <= {FULL} or any(flag in args for flag in _NO_QUESTIONS):
        return FULL
    words = [part for word in args for part in word.split("=", 1)]
    stated = [name for name, flags in kind.arguments.modes.items() if _has(words, flags)]
    return mode or narrowest(*stated or [_UNSTATED])


def mode_within(
    ceiling: Mode, kind: Kind, wanted: Mode | None, *, has_extras: bool, whose: str
) -> Mode | None:
    """The mode to launch with. Arguments and variables can widen one in too many ways to look for."""
    if ceiling == FULL:
        return wanted
    offered = [name for name in kind.arguments.modes if not is_wider(name, ceiling)]
    if wanted and is_wider(wanted, ceiling):
        raise not_allowed(f"The mode {wanted} is wider than {ceiling}, {whose}. Use --mode {ceiling}.")
    if not offered:
        raise not_allowed(f"A {kind.name} agent can't be held to {ceiling}, {whose}. Choose another kind.")
    if has_extras:
        raise not_allowed(
            f"Raw arguments and --env could widen the mode beyond {ceiling}, {whose}. Leave them out, "
            "and use --model, --effort and --mode."
        )
    return wanted or max(offered, key=MODES.index)


def _has(words: list[str], flags: tuple[str, ...]) -> bool:
    return bool(flags) and set(flags) <= set(words) and {*pairwise(flags[:2])} <= {*pairwise(words)}
