"""aider's history: Markdown, with `####` before the user's lines and `>` before its own notes."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from host_agent.transcripts.backwards import lines_backwards
from host_agent.transcripts.entry import Entry

# It ends the lines that it marks with two spaces, which tells them from a model's headings and quotes.
_LINE_END = "  "


def newest_first(path: Path, session: str | None) -> Iterator[Entry]:
    lines = (line.decode(errors="replace").removesuffix("\r") for line in lines_backwards(path))
    for speaker, group in groupby(lines, _speaker):
        if speaker == "user":
            said = [line.removeprefix("#### ").removesuffix(_LINE_END) for line in group]
            yield Entry("user", "\n".join(reversed(said)).strip())
        elif speaker == "assistant":
            yield Entry("assistant", "\n".join(reversed(list(group))).strip())


def _speaker(line: str) -> str:
    if line.startswith("#### ") and line.endswith(_LINE_END):
        return "user"
    if (line.startswith(">") and line.endswith(_LINE_END)) or line.startswith("# aider chat started at "):
        return "aider"
    return "assistant"
