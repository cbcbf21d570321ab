"""Gemini CLI's history: JSON lines, in which a message is written again each time it grows."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct

from host_agent.kind_support.calls import ToolCall
from host_agent.kind_support.endings import Ending, Failure
from host_agent.kind_support.transcripts.backwards import rows_backwards
from host_agent.kind_support.transcripts.entry import (
    NO_REASON,
    Ended,
    Entry,
    HistorySource,
    parse_time,
    tool_call,
)
from host_agent.kind_support.transcripts.reader import TranscriptReader
from host_agent.kind_support.transcripts.searching import file_with_prompt
from host_agent.kinds.gemini.history import gemini_owner
from host_agent.kinds.gemini.settings import gemini_home

ASKING_TOOL = "ask_user"
_ITS_OWN_TEXT = ("<session_context>", "<hook_context>")
_REFUSED = re.compile(r"Agent execution (?:blocked|stopped):(.*)", re.DOTALL)
_ANSWER_OF_API = re.compile(r'"code": ?(\d{3}),\s*"message": ?"((?:\\.|[^"\\])*)"')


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


def last_ending(path: Path, session: str | None) -> Ended | None:
    for message in rows_backwards(path, _Message):
        text, time = _text(message.content), parse_time(message.timestamp)
        match message.type:
            case "error":
                return Ended(Ending(failure=_failure(text)), time)
            case "info" if text.startswith("Request cancelled"):
                return Ended(Ending(interrupted=True), time)
            case "warning" | "info" if found := _REFUSED.match(text):
                return Ended(Ending(), time, found[1].strip() or NO_REASON)
            case "gemini" if not message.tool_calls:
                return Ended(Ending(text or None), time)
            case "gemini" | "user":
                break
    return None


def open_calls(path: Path, session: str | None) -> Iterator[ToolCall]:
    spoken = (message for message in rows_backwards(path, _Message) if message.type in ("user", "gemini"))
    for call in last.tool_calls if (last := next(spoken, None)) else ():
        if isinstance(call.args, dict):
            yield ToolCall(call.name, call.args, is_question=call.name == ASKING_TOOL)


def search(source: HistorySource, text: str | None, after: float) -> str | None:
    files = gemini_home(source.env, source.cwd).glob("tmp/*/chats/session-*.jsonl")
    return gemini_owner(file) if (file := file_with_prompt(files, newest_first, text, after)) else None


def _failure(text: str) -> Failure:
    """Gemini may quote the API's whole answer, whose other fields would mislead."""
    found = _ANSWER_OF_API.search(text)
    return Failure(f"API Error: {found[1]} {found[2]}", int(found[1])) if found else Failure(text)


def _text(content: str | list[_Part]) -> str:
    if isinstance(content, str):
        return content
    return "".join(part.text for part in content if not (part.thought or part.text.startswith(_ITS_OWN_TEXT)))


def _files(session: str, cwd: str, env: Mapping[str, str]) -> Iterable[Path]:
    """A file's name holds only the start of the id."""
    named = gemini_home(env, cwd).glob(f"tmp/*/chats/session-*-{session[:8]}.jsonl")
    return (file for file in named if gemini_owner(file) in (session, None))


def _has_prompt(path: Path) -> bool:
    with path.open("rb") as lines:
        return any(b'"type":"user"' in line and b"<session_context>" not in line for line in lines)


READER = TranscriptReader(
    files=_files,
    newest_first=newest_first,
    last_ending=last_ending,
    open_calls=open_calls,
    has_prompt=_has_prompt,
    search=search,
)
