"""Claude Code's history: JSON lines, of which a few kinds are the conversation."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from pathlib import Path
from typing import Any

from msgspec import Struct

from host_agent.kind_support.calls import ToolCall
from host_agent.kind_support.endings import Cause, Ending, Failure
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
from host_agent.kinds.claude.settings import claude_home

# Its hooks have these names too.
ASKING_TOOL = "AskUserQuestion"
CAUSES: dict[str, Cause] = {
    "rate_limit": "limit",
    "billing_error": "limit",
    "authentication_failed": "login",
    "server_error": "passing",
}
_BULK = re.compile(rb'"type":"(tool_result|api-request[\w-]*|file-history-snapshot)"')
_PASTE_TAGS = re.compile(r"<pasted_content[^>]*>\n?|\n?</pasted_content[^>]*>")
_REFUSED = re.compile(
    r"(?:UserPromptSubmit operation blocked|Operation stopped) by hook:?(.*?)(?:\nOriginal prompt:|\Z)",
    re.DOTALL,
)
_MOST_SUBAGENTS = 16


class _Block(Struct):
    type: str
    text: str = ""
    name: str = ""
    input: Any = None


class _Message(Struct):
    content: str | list[_Block]
    id: str | None = None
    stop_reason: str | None = None


class _Attachment(Struct):
    type: str
    prompt: str | list[_Block] = ""
    content: Any = None


class _Row(Struct, rename="camel"):
    type: str
    timestamp: str | None = None
    message: _Message | None = None
    attachment: _Attachment | None = None
    is_meta: bool = False
    is_sidechain: bool = False
    is_compact_summary: bool = False
    is_api_error_message: bool = False
    api_error_status: int | None = None
    error: Any = None
    content: Any = None  # of a notice
    prompt_submit_ending: Any = None


def newest_first(path: Path, session: str | None) -> Iterator[Entry]:
    for row in _conversation(path):
        yield from reversed(list(_entries(row)))


def last_ending(path: Path, session: str | None) -> Ended | None:
    row = next((row for row in _conversation(path) if row.message or _refusal(row)), None)
    if row and (refusal := _refusal(row)):
        return Ended(Ending(), parse_time(row.timestamp), refusal)
    if not (row and row.message):
        return None
    text, time = _text(row.message.content), parse_time(row.timestamp)
    if row.type == "user":
        return Ended(Ending(interrupted=True), time) if text.startswith("[Request interrupted") else None
    if row.is_api_error_message:
        return Ended(Ending(failure=Failure(text, row.api_error_status, CAUSES.get(str(row.error)))), time)
    return None if row.message.stop_reason in (None, "tool_use") else Ended(Ending(text or None), time)


def open_calls(path: Path, session: str | None) -> Iterator[ToolCall]:
    """The tool calls in the last answer of the agent and of each recent subagent.

    An answer has a row for each of its parts.
    """
    subagents = sorted(
        path.with_suffix("").glob("subagents/**/*.jsonl"), key=lambda file: file.stat().st_mtime
    )
    for file in (path, *subagents[-_MOST_SUBAGENTS:]):
        messages = (row.message for row in rows_backwards(file, _Row, _BULK) if row.message)
        _, parts = next(groupby(messages, lambda message: message.id), (None, ()))
        for block in (block for part in parts if isinstance(part.content, list) for block in part.content):
            if block.type == "tool_use" and isinstance(block.input, dict):
                yield ToolCall(block.name, block.input, is_question=block.name == ASKING_TOOL)


def search(source: HistorySource, text: str | None, after: float) -> str | None:
    files = claude_home(source.env, source.cwd).glob("projects/*/*.jsonl")
    return file.stem if (file := file_with_prompt(files, newest_first, text, after)) else None


def _refusal(row: _Row) -> str | None:
    match row:
        case _Row(prompt_submit_ending={"ending": {"reason": str(reason)}}) if reason.strip():
            return reason.strip()
        case _Row(type="system", content=str(notice)) if found := _REFUSED.match(notice):
            return found[1].strip() or NO_REASON
    return None


def _conversation(path: Path) -> Iterator[_Row]:
    rows = rows_backwards(path, _Row, _BULK)
    return (row for row in rows if not (row.is_meta or row.is_sidechain or row.is_compact_summary))


def _entries(row: _Row) -> Iterator[Entry]:
    time = parse_time(row.timestamp)
    match row:
        case (
            _Row(type="user", message=_Message(content))
            | _Row(attachment=_Attachment(type="queued_command", prompt=content))
        ):
            yield Entry("user", _PASTE_TAGS.sub("", _text(content)).strip(), time)
        case _Row(attachment=_Attachment(type="hook_additional_context", content=list(texts))):
            yield Entry("user", "\n".join(map(str, texts)), time)
        case _Row(type="assistant", message=_Message(content)):
            yield Entry("assistant", _text(content), time)
            for block in () if isinstance(content, str) else content:
                if block.type == "tool_use":
                    yield tool_call(block.name, block.input, time)


def _text(content: str | list[_Block]) -> str:
    return content if isinstance(content, str) else "\n".join(block.text for block in content if block.text)


def _files(session: str, cwd: str, env: Mapping[str, str]) -> Iterable[Path]:
    return claude_home(env, cwd).glob(f"projects/*/{session}.jsonl")


READER = TranscriptReader(
    files=_files, newest_first=newest_first, last_ending=last_ending, open_calls=open_calls, search=search
)
