"""aider's history: Markdown, with `####` before the user's lines and `>` before its own notes."""

from collections.abc import Iterator
from itertools import groupby, takewhile
from pathlib import Path

from host_agent.kinds.calls import Call
from host_agent.kinds.endings import Ending, Failure
from host_agent.transcripts.backwards import lines_backwards
from host_agent.transcripts.entry import Ended, Entry

# It ends the lines that it marks with two spaces, which tells them from a model's headings and quotes.
_LINE_END = "  "
_LAUNCH = "# aider chat started at "
_ERRORS = ("> litellm.", "> Empty response received from LLM")


def newest_first(path: Path, session: str | None) -> Iterator[Entry]:
    for speaker, group in groupby(_lines(path), _speaker):
        if speaker == "user":
            said = [line.removeprefix("#### ").removesuffix(_LINE_END) for line in group]
            yield Entry("user", "\n".join(reversed(said)).strip())
        elif speaker == "assistant":
            yield Entry("assistant", "\n".join(reversed(list(group))).strip())


def last_ending(path: Path, session: str | None) -> Ended | None:
    """Its lines have no times, so the file's own stands for the last turn's."""
    time, interrupted = path.stat().st_mtime, False
    for speaker, group in groupby(_lines(path), _speaker):
        lines = list(group)
        if speaker == "user":
            return Ended(Ending(interrupted=True), time) if interrupted else None
        # An answer follows an empty line, and the later lines of a note don't.
        if speaker == "assistant" and not lines[-1] and (text := "\n".join(reversed(lines)).strip()):
            return Ended(Ending(text, interrupted=interrupted), time)
        for line in lines:
            if line.startswith(_LAUNCH):
                return None
            if line.startswith(_ERRORS):
                return Ended(Ending(failure=Failure(line[2:].strip())), time)
            interrupted |= line.startswith("> ^C")
    return None


def open_calls(path: Path, session: str | None) -> Iterator[Call]:
    """It notes the commands just before it asks, but marks only their first line. So all its notes count."""
    turn = list(takewhile(lambda line: _speaker(line) != "user", _lines(path)))[::-1]
    start = next((index + 1 for index, line in enumerate(turn) if line.startswith("> Tokens: ")), 0)
    if notes := "\n".join(line.rstrip() for line in turn[start:]).strip():
        yield Call("Shell", {"command": notes.removeprefix("> ")})


def _lines(path: Path) -> Iterator[str]:
    return (line.decode(errors="replace").removesuffix("\r") for line in lines_backwards(path))


def _speaker(line: str) -> str:
    if line.startswith("#### ") and line.endswith(_LINE_END):
        return "user"
    if (line.startswith(">") and line.endswith(_LINE_END)) or line.startswith(_LAUNCH):
        return "aider"
    return "assistant"
