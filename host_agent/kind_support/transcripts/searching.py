"""Finds the conversation that has a prompt, for an agent that began a new one and has no hooks to say so."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from host_agent.kind_support.transcripts.entry import Entry, since


def file_with_prompt(
    files: Iterable[Path],
    newest_first: Callable[[Path, None], Iterator[Entry]],
    text: str | None,
    after: float,
) -> Path | None:
    """The file in which a prompt later than `after` contains `text`, which must be unique to it."""
    for file in files if text else ():
        entries = since(newest_first(file, None), after) if file.stat().st_mtime >= after else []
        if any(entry.role == "user" and (text or "") in entry.text for entry in entries):
            return file
    return None
