"""The line of a body that names its attachments. It travels with the message, so it can't come late."""

import re

from host_agent.base.text import check_body
from shared import limits

WORD = (
    r"(?:[A-Za-z0-9._-]|[^\0-\x7f\s])+"  # an artifact's name in any script, with nothing that a shell reads
)

_LINE = re.compile(
    rf"^Attached: ((?:#{WORD} ){{1,{limits.MAX_ATTACHMENTS}}})"
    r"\(longwire artifact get NAME --task ([a-z][a-z0-9_-]{0,31})\)$",
    re.MULTILINE,
)
_LONG_BODY = limits.SEARCHED_BODY // 2  # only a body's start is searched, so a longer one has the line first


def line_for(task: str, names: list[str]) -> str:
    return f"Attached: {''.join(f'#{name} ' for name in names)}(longwire artifact get NAME --task {task})"


def with_line(body: bytes, line: str) -> bytes:
    parts = [check_body(body), line.encode()]
    return b"\n\n".join(parts if len(parts[0]) < _LONG_BODY else reversed(parts))


def enclosed(body: str) -> list[tuple[str, str]]:
    """The Task and the name of each attachment that a body names."""
    return [(task, name[1:]) for names, task in _LINE.findall(body) for name in names.split()]
