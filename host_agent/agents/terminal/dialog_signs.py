"""The shapes in which programs commonly ask for a choice or a key, whatever their prompt looks like."""

import re

from host_agent.agents.terminal.prompt_line import after_echo, shape, up_to_cursor
from host_agent.kind_support.view import View

_NEAR = 12  # lines
_BORDERS = " │┃║─━═╭╮╰╯┌┐└┘"
_POINTER = "[>❯›»→▶▸●◉] ?"
_OPTION = r"(?:[\[(]?\w{1,2}[\])]|\d{1,2}[.:]) +\S.*"
_LIST = re.compile(rf"(?:\A|^(?!{_OPTION})(?P<heading>.*)\n)(?:{_OPTION}\n){{2,}}\Z", re.MULTILINE)
_INVITATION = re.compile(r"\?|\b(choose|select|pick|menu)\b", re.IGNORECASE)
_POINTED_AT = re.compile(
    rf"^{_POINTER}{_OPTION}\n{_OPTION}|^{_OPTION}\n{_POINTER}{_OPTION}|^\? .*\n{_POINTER}\S", re.MULTILINE
)
_WANTS_A_KEY = re.compile(
    r"((press|hit) any key|(any key|enter|return|space)\W* to (continue|proceed|confirm|select)|--more--)"
    r"[^\[]*$",  # not inside the echo of a frame
    re.IGNORECASE,
)
_FIELD = re.compile(
    r"\b((user|file)?name|e-?mail|login|key|token|path|file|folder|directory|url|host|port|choice|option"
    r"|selection|number)\b[^:]{0,20}:$"
    r"|([\[(][a-z][\])][a-z]+\W+){2}",  # as in [a]bort [r]etry
    re.IGNORECASE,
)


def shows_dialog(view: View, *, known: str | None, echo: str) -> bool:
    """`known` is the shape of the program's prompt, and `echo` ends a message that was taken back."""
    row = view.cursor[1]
    line = after_echo("\n".join(up_to_cursor(view)), echo).rpartition("\n")[2].strip()
    has_prompt = view.cursor_visible and bool(line)
    # What stands above a prompt is the conversation, in which anything may be said.
    active = _nearest(view.lines[row:] if has_prompt else view.lines, echo)
    if _POINTED_AT.search("\n".join(active)) or any(map(_WANTS_A_KEY.search, active[-1:])):
        return True
    if not view.cursor_visible:
        return False
    if _FIELD.search(line) and shape(line) != known:
        return True
    found = _LIST.search("".join(f"{each}\n" for each in _nearest(view.lines[:row], echo)))
    is_another_prompt = known is not None and shape(line) not in ("", known)
    return found is not None and (is_another_prompt or bool(_INVITATION.search(found["heading"] or "")))


def _nearest(lines: tuple[str, ...], echo: str) -> list[str]:
    bare = (line.strip(_BORDERS) for line in after_echo("\n".join(lines), echo).split("\n"))
    return list(filter(None, bare))[-_NEAR:]
