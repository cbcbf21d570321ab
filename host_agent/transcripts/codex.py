"""Codex's history: JSON lines, with each prompt and answer as an event and each tool call as an item."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from host_agent.transcripts.backwards import rows_backwards
from host_agent.transcripts.entry import Entry, parse_time, tool_call

_BULK = re.compile(rb'"type":"(\w+_call_output|compacted|CommandExecution|world_state)"')


class _Part(Struct):
    text: str = ""


class _Item(Struct):
    type: str
    content: list[_Part] = []


class _Payload(Struct):
    type: str
    item: _Item | None = None
    message: str = ""
    name: str = ""
    arguments: str = ""
    input: str = ""


class _Row(Struct):
    payload: _Payload
    timestamp: str | None = None


def newest_first(path: Path, session: str | None) -> Iterator[Entry]:
    for row in rows_backwards(path, _Row, _BULK):
        time = parse_time(row.timestamp)
        # Not the `message` items: they mix the user's words with instructions that Codex adds.
        match row.payload:
            case _Payload(type="item_completed", item=_Item("UserMessage" | "AgentMessage" as who, parts)):
                text = "\n".join(part.text for part in parts if part.text)
                yield Entry("user" if who == "UserMessage" else "assistant", text, time)
            case _Payload(type="user_message" | "agent_message" as who, message=text):  # older versions
                yield Entry("user" if who == "user_message" else "assistant", text, time)
            case _Payload(type="function_call" | "custom_tool_call") as call:
                yield tool_call(call.name, call.arguments or call.input, time)
