"""Understands what an agent's lifecycle hooks report, and words the answer that hands it text."""

import json
from typing import Any

from msgspec import Struct

from host_agent.kind_support.calls import ToolCall
from host_agent.kind_support.endings import Cause, Ending, Failure
from host_agent.kind_support.kind import EventType, Kind


class HookWords(Struct, frozen=True):
    """The names that programs have of their own, in their hooks."""

    asking_tools: frozenset[str] = frozenset()
    error_causes: dict[str, Cause] = {}


class HookEvent(Struct, frozen=True):
    name: str
    type: EventType
    session: str | None = None
    transcript_path: str | None = None
    prompt: str | None = None
    takes_text: bool = False  # whether `hook_answer` reaches the model
    turn: str | None = None  # the agent's own id for the turn
    ending: Ending | None = None
    background: tuple[str, ...] | None = None  # the work that goes on after the turn
    mode: str | None = None
    call: ToolCall | None = None  # the tool call that the agent asks a person about
    is_aside: bool = False  # from a subagent or a side chat; only `call` and `prompt` count then


def parse_event(kind: Kind, payload: dict[str, Any], words: HookWords) -> HookEvent | None:
    """None for an event that says nothing about the agent's own conversation."""

    def text(field: str) -> str | None:
        value = payload.get(field)
        return value if isinstance(value, str) and value else None

    name = text("hook_event_name") or ""
    if name not in kind.events:
        return None
    tool, arguments, tasks = text("tool_name"), payload.get("tool_input"), payload.get("background_tasks")
    # Only kinds with `mode_names` are believed. Codex calls even its read-only mode a bypass.
    own_mode = text("permission_mode") if kind.mode_names else None
    asks = kind.events[name] == "blocked"
    call = None
    if asks and tool and isinstance(arguments, dict):
        call = ToolCall(tool, arguments, is_question=tool in words.asking_tools)
    # A subagent's hooks fire too, and text handed to it would never reach the agent.
    if text("agent_id"):
        aside = HookEvent(name, kind.events[name], prompt=text("prompt"), call=call, is_aside=True)
        return aside if call or aside.prompt else None
    return HookEvent(
        name=name,
        type=kind.events[name],
        session=text("session_id"),
        transcript_path=text("transcript_path"),
        prompt=text("prompt"),
        takes_text=name in kind.text_events,
        turn=text("prompt_id"),
        ending=_ending(text("last_assistant_message"), text("error"), words)
        if kind.events[name] == "stop"
        else None,
        mode=next((mode for mode, own in kind.mode_names.items() if own == own_mode), own_mode),
        background=tuple(map(_describe, tasks)) if isinstance(tasks, list) else None,
        call=call,
    )


def _describe(task: object) -> str:
    return str((isinstance(task, dict) and task.get("description")) or "a task")


def _ending(message: str | None, error: str | None, words: HookWords) -> Ending | None:
    if error:
        return Ending(failure=Failure(message or error, stated=words.error_causes.get(error)))
    return Ending(message) if message else None


def hook_answer(event_name: str, text: str) -> str:
    """What a hook prints to hand `text` to the model. Every kind with hooks has taken up this one form."""
    return json.dumps({"hookSpecificOutput": {"hookEventName": event_name, "additionalContext": text}})


def hook_refusal(reason: str) -> str:
    """What a prompt's hook prints to keep that prompt from the model."""
    return json.dumps({"decision": "block", "reason": reason})
