"""Codex's history: JSON lines, with each prompt and answer as an event and each tool call as an item."""

import re
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from host_agent.kinds.history import find_history
from host_agent.transcripts.backwards import rows_backwards
from host_agent.transcripts.entry import Entry, parse_time, tool_call

_BULK = re.compile(rb'"type":"(\w+_call_output|compacted|CommandExecution|world_state)"')


class _Part(Struct):
    text: str = ""


class _Item(Struct):
    type: str
    content: list[_Part] = []


class _Origin(Struct):
    content_item_kinds: list[str] = []


class _Payload(Struct):
    type: str
    item: _Item | None = None
    content: list[_Part] | None = None
    origin: _Origin | None = msgspec.field(default=None, name="internal_chat_message_metadata_passthrough")
    message: str = ""
    name: str = ""
    arguments: str = ""
    input: str = ""


class _Row(Struct):
    payload: _Payload
    timestamp: str | None = None


class _Base(Struct):
    """A fork's file holds only what is new, and names the part of its parent's that came before."""

    thread_id: str
    end_byte_offset: int


class _Meta(Struct):
    history_base: _Base | None = None


class _Header(Struct):
    payload: _Meta


def newest_first(path: Path, session: str | None) -> Iterator[Entry]:
    size, visited = None, set()
    while path not in visited:
        visited.add(path)
        yield from _entries(path, size)
        if not (base := _base_of(path)):
            return
        path, size = _sibling(path, base.thread_id), base.end_byte_offset


def _base_of(path: Path) -> _Base | None:
    with path.open("rb") as lines:
        try:
            return msgspec.json.decode(lines.readline(), type=_Header).payload.history_base
        except (ValueError, RecursionError):
            return None


def _sibling(path: Path, session: str) -> Path:
    for sessions in (folder for folder in path.parents if folder.name in ("sessions", "archived_sessions")):
        if found := find_history("codex", session, "/", {"CODEX_HOME": str(sessions.parent)}):
            return found
    raise FileNotFoundError(f"the conversation that it was forked from, {session}, is gone")


def _entries(path: Path, size: int | None) -> Iterator[Entry]:
    for row in rows_backwards(path, _Row, _BULK, size):
        time = parse_time(row.timestamp)
        # The `message` items won't do for prompts: they include instructions that Codex adds.
        match row.payload:
            case _Payload(type="item_completed", item=_Item("UserMessage" | "AgentMessage" as who, parts)):
                text = "\n".join(part.text for part in parts if part.text)
                yield Entry("user" if who == "UserMessage" else "assistant", text, time)
            case _Payload(type="user_message" | "agent_message" as who, message=text):  # older versions
                yield Entry("user" if who == "user_message" else "assistant", text, time)
            case _Payload(content=list(parts), origin=_Origin(["hooks.additional_context"])):
                yield Entry("user", "\n".join(part.text for part in parts), time)
            case _Payload(type="function_call" | "custom_tool_call") as call:
                yield tool_call(call.name, call.arguments or call.input, time)
