"""aider's history: Markdown, with `####` before the user's lines and `>` before its own notes."""

import re
from collections.abc import Iterator
from itertools import groupby, takewhile
from pathlib import Path

from host_agent.kind_support.calls import ToolCall
from host_agent.kind_support.endings import Ending, Failure
from host_agent.kind_support.transcripts.backwards import lines_backwards
from host_agent.kind_support.transcripts.entry import Ended, Entry
from host_agent.kind_support.transcripts.reader import TranscriptReader

# aider ends the lines that it marks with two spaces, which a model's headings and quotes lack.
_LINE_END = "  "
_LAUNCH = "# aider chat started at "
_ERROR = re.compile(r"litellm\.\w+:|Model .* has hit a token limit")


def newest_first(path: Path, session: str | None) -> Iterator[Entry]:
    for speaker, group in groupby(_lines(path), _speaker):
        if speaker == "user":
            said = [line.removeprefix("#### ").removesuffix(_LINE_END) for line in group]
            yield Entry("user", "\n".join(reversed(said)).strip())
        elif speaker == "assistant":
            yield Entry("assistant", "\n".join(reversed(list(group))).strip())


def last_ending(path: Path, session: str | None) -> Ended | None:
    """aider's lines have no times, so the file's modification time stands for the last turn's."""
    notes: list[str] = []
    for speaker, group in groupby(_lines(path), _speaker):
        lines = list(group)[::-1]
        text = "\n".join(lines).strip()
        if any(line.startswith(_LAUNCH) for line in lines):
            break
        if speaker == "aider":
            notes[:0] = (line.removeprefix(">").strip() for line in lines)
        # An answer follows an empty line, and the later lines of a note don't.
        elif speaker == "user" or (text and not lines[0]):
            ending = _ending(text if speaker == "assistant" else None, [note for note in notes if note])
            is_command = speaker == "user" and text.startswith(("#### /", "#### !"))
            if speaker == "user" and notes and not is_command and ending == Ending():
                ending = Ending(failure=Failure(" ".join(filter(None, notes))))  # it got no answer
            return Ended(ending, path.stat().st_mtime) if notes or speaker != "user" else None
    return None


def _ending(answer: str | None, notes: list[str]) -> Ending:
    if any(note.startswith("^C") for note in notes):
        return Ending(answer, interrupted=True)
    error = next(filter(_ERROR.match, reversed(notes)), None)
    return Ending(answer, Failure(error) if error else None)


def open_calls(path: Path, session: str | None) -> Iterator[ToolCall]:
    """aider notes the commands before it asks, but marks only their first line, so all notes count."""
    turn = list(takewhile(lambda line: _speaker(line) != "user", _lines(path)))[::-1]
    start = next((index + 1 for index, line in enumerate(turn) if line.startswith("> Tokens: ")), 0)
    if notes := "\n".join(line.rstrip() for line in turn[start:]).strip():
        yield ToolCall("Shell", {"command": notes.removeprefix("> ")})


def _lines(path: Path) -> Iterator[str]:
    return (line.decode(errors="replace").removesuffix("\r") for line in lines_backwards(path))


def _speaker(line: str) -> str:
    if line.startswith("#### ") and line.endswith(_LINE_END):
        return "user"
    if (line.startswith(">") and line.endswith(_LINE_END)) or line.startswith(_LAUNCH):
        return "aider"
    return "assistant"


# aider has no ids to find a file by, so the wiring names the file.
READER = TranscriptReader(
    files=lambda session, cwd, env: (),
    newest_first=newest_first,
    last_ending=last_ending,
    open_calls=open_calls,
)
