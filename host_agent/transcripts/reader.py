"""Reads an agent's conversation from the history that the agent itself keeps."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from host_agent.kinds.calls import Call
from host_agent.kinds.history import find_history
from host_agent.transcripts import aider, claude, codex, gemini, opencode
from host_agent.transcripts.entry import Ended, Entry, Source, since
from shared.errors import LongwireError

_READERS: dict[str, Callable[[Path, str | None], Iterator[Entry]]] = {
    "claude": claude.newest_first,
    "codex": codex.newest_first,
    "gemini": gemini.newest_first,
    "opencode": opencode.newest_first,
    "aider": aider.newest_first,
}
# Each gives None while the last turn has no end in the history.
ENDINGS: dict[str, Callable[[Path, str | None], Ended | None]] = {
    "claude": claude.last_ending,
    "codex": codex.last_ending,
    "gemini": gemini.last_ending,
    "aider": aider.last_ending,
    "opencode": opencode.last_ending,
}
FINDERS: dict[str, Callable[[Source, str | None, float], str | None]] = {
    "claude": claude.find,
    "gemini": gemini.find,
    "opencode": opencode.find,
}
_OPEN_CALLS: dict[str, Callable[[Path, str | None], Iterator[Call]]] = {
    "claude": claude.open_calls,
    "codex": codex.open_calls,
    "gemini": gemini.open_calls,
    "opencode": opencode.open_calls,
    "aider": aider.open_calls,
}
_UNREADABLE = (OSError, sqlite3.Error, LongwireError)


def read_transcript(reader: str, source: Source, last: int | None = None) -> list[Entry]:
    """The conversation, or its `last` entries, oldest first. Blocks."""
    if reader not in _READERS:
        raise _unavailable("This kind of agent keeps no history that Longwire can read")
    try:
        path = _locate(reader, source)
        spoken = (entry for entry in _READERS[reader](path, source.session) if entry.text.strip())
        entries = list(islice(spoken, None if last is None else max(last, 1)))
    except (OSError, sqlite3.Error) as error:
        raise _unavailable(f"The agent's history can't be read: {error}") from None
    if not entries:
        raise _unavailable(f"The agent has saved nothing of this conversation in {path} yet")
    return entries[:last][::-1]


def read_ending(reader: str, source: Source, after: float) -> Ended | None:
    """How the conversation's last turn ended, if it has, and later than `after`. Blocks."""
    with suppress(*_UNREADABLE):
        ended = ENDINGS[reader](_locate(reader, source), source.session)
        return ended if ended and (ended.time or 0) > after else None
    return None


def read_since(reader: str, source: Source, after: float) -> list[Entry]:
    """The entries that are later than `after`, newest first. Blocks."""
    with suppress(*_UNREADABLE):
        return since(_READERS[reader](_locate(reader, source), source.session), after)
    return []


def read_open_calls(reader: str, source: Source) -> list[Call]:
    """The tool calls that may be waiting for a person. Blocks."""
    with suppress(*_UNREADABLE):
        if reader in _OPEN_CALLS:
            return list(_OPEN_CALLS[reader](_locate(reader, source), source.session))
    return []


def is_side_conversation(reader: str | None, path: str | None) -> bool:
    """Of the history that a hook names. Codex runs hooks for a side chat as for the main conversation."""
    try:
        return reader == "codex" and path is not None and codex.is_side_chat(Path(path))
    except (OSError, ValueError):
        return False


def find_conversation(reader: str, source: Source, text: str | None, after: float) -> str | None:
    """The id of the one that has taken `text` later than `after`; with no text, of a new fork. Blocks."""
    try:
        return FINDERS[reader](source, text, after)
    except (OSError, sqlite3.Error):
        return None


def _locate(reader: str, source: Source) -> Path:
    # The id comes first: a path that a hook named can be stale after a resume.
    if source.session and (found := find_history(reader, source.session, source.cwd, source.env)):
        return found
    if source.path and Path(source.path).is_file():
        return Path(source.path)
    if source.session and (found := find_history(reader, source.session, source.cwd, source.env, empty=True)):
        return found
    raise _unavailable("The agent has saved no history yet, or it was deleted")


def _unavailable(cause: str) -> LongwireError:
    return LongwireError("transcript_unavailable", f"{cause}. `longwire read` shows its screen.")
