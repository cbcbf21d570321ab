"""Understands what an agent's lifecycle hooks report, and words the answer that hands it text."""

import json
from typing import Any

from msgspec import Struct

from host_agent.kinds.kind import EventType, Kind


class Event(Struct, frozen=True):
    name: str
    type: EventType
    session: str | None = None
    transcript_path: str | None = None
    prompt: str | None = None
    takes_text: bool = False  # whether `hook_answer` reaches the model
    turn: str | None = None  # the agent's own id for it


def parse_event(kind: Kind, payload: dict[str, Any]) -> Event | None:
    """None for an event that says nothing about the agent's own conversation."""

    def text(field: str) -> str | None:
        value = payload.get(field)
        return value if isinstance(value, str) and value else None

    name = text("hook_event_name") or ""
    # A subagent's hooks fire too, and text handed to it would never reach the agent.
    if name not in kind.events or text("agent_id"):
        return None
    return Event(
        name=name,
        type=kind.events[name],
        session=text("session_id"),
        transcript_path=text("transcript_path"),
        prompt=text("prompt"),
        takes_text=name in kind.text_events,
        turn=text("prompt_id"),
    )


def hook_answer(event_name: str, text: str) -> str:
    """What a hook prints to hand `text` to the model. Every kind with hooks has taken up this one form."""
    return json.dumps({"hookSpecificOutput": {"hookEventName": event_name, "additionalContext": text}})
