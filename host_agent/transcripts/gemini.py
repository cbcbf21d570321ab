"""Gemini CLI's history: JSON lines, in which a message is written again each time it grows."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from host_agent.transcripts.backwards import rows_backwards
from host_agent.transcripts.entry import Entry, parse_time, tool_call

_ITS_OWN_TEXT = ("<session_context>", "<hook_context>")


class _Part(Struct):
    text: str = ""
    thought: bool = False


class _Call(Struct):
    name: str
    args: Any = None


class _Message(Struct, rename="camel"):
    id: str
    type: str
    content: str | list[_Part] = ""
    display_content: str | list[_Part] | None = None  # as typed, before files were pulled in
    tool_calls: list[_Call] = []
    timestamp: str | None = None


def newest_first(path: Path, session: str | None) -> Iterator[Entry]:
    seen = set()
    for message in rows_backwards(path, _Message):
        if message.id in seen or message.type not in ("user", "gemini"):
            continue
        seen.add(message.id)
        time = parse_time(message.timestamp)
        for call in reversed(message.tool_calls):
            yield tool_call(call.name, call.args, time)
        text = _text(message.display_content or message.content)
        yield Entry("user" if message.type == "user" else "assistant", text, time)


def _text(content: str | list[_Part]) -> str:
    if isinstance(content, str):
        return content
    return "".join(part.text for part in content if not (part.thought or part.text.startswith(_ITS_OWN_TEXT)))
