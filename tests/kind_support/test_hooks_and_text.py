import json

import pytest

from host_agent.kind_support.hooks import HookEvent, hook_answer, parse_event
from host_agent.kind_support.text import defuse
from host_agent.kinds.catalog import load_kinds

KINDS = load_kinds({})


def test_a_prompt_event_gives_the_conversation_and_the_text():
    payload = {"hook_event_name": "BeforeAgent", "session_id": "s", "transcript_path": "/t", "prompt": "hi"}
    assert parse_event(KINDS["gemini"], payload) == HookEvent("BeforeAgent", "prompt", "s", "/t", "hi", False)


@pytest.mark.parametrize(
    "payload",
    [
        {},
        {"hook_event_name": ["Stop"]},
        {"hook_event_name": "New"},
        {"hook_event_name": "Stop", "agent_id": "a"},
    ],
)
def test_unknown_events_and_those_of_subagents_are_ignored(payload):
    assert parse_event(KINDS["claude"], payload) is None


def test_text_is_handed_over_after_a_tool():
    event = parse_event(KINDS["claude"], {"hook_event_name": "PostToolUse", "session_id": 7})
    assert (event.takes_text, event.session) == (True, None)
    answer = json.loads(hook_answer(event.name, 'a "b"\n'))
    assert answer == {"hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": 'a "b"\n'}}


@pytest.mark.parametrize(
    ("kind", "text", "defused"),
    [
        ("claude", "@a (@b) me@x.org 1 @ 2", r"\@a (\@b) me@x.org 1 @ 2"),
        ("gemini", "@a me@x.org 1 @ 2", r"\@a me\@x.org 1 @ 2"),
        ("codex", "$deploy $HOME $1 @a", r"$\deploy $HOME $1 @a"),
        ("generic", "@a $b", "@a $b"),
    ],
)
def test_only_what_would_act_is_changed_and_only_once(kind, text, defused):
    assert defuse(KINDS[kind], text) == defused
    assert defuse(KINDS[kind], defused) == defused
