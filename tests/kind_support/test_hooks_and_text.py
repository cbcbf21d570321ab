import json

import pytest

from host_agent.kind_support.hooks import HookEvent, hook_answer, parse_event
from host_agent.kind_support.text import defuse
from host_agent.kinds.adapters import HOOK_WORDS
from host_agent.kinds.catalog import load_kinds

KINDS = load_kinds({})


def test_a_prompt_event_gives_the_conversation_and_the_text():
    payload = {"hook_event_name": "BeforeAgent", "session_id": "s", "transcript_path": "/t", "prompt": "hi"}
    assert parse_event(KINDS["gemini"], payload, HOOK_WORDS) == HookEvent(
        "BeforeAgent", "prompt", "s", "/t", "hi", False
    )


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
    assert parse_event(KINDS["claude"], payload, HOOK_WORDS) is None


def test_text_is_handed_over_after_a_tool():
    event = parse_event(KINDS["claude"], {"hook_event_name": "PostToolUse", "session_id": 7}, HOOK_WORDS)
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


def test_a_programs_own_words_are_understood_from_any_kind():
    events = {"Ask": "blocked", "Fail": "stop"}
    kind = load_kinds({"mine": {"events": events}})["mine"]

    def asked(tool):
        payload = {
            "hook_event_name": "Ask",
            "tool_name": tool,
            "tool_input": {"questions": [{"question": "A?"}]},
        }
        return parse_event(kind, payload, HOOK_WORDS).call.request.dialog

    assert (asked("AskUserQuestion"), asked("mcp__survey")) == ("question", "approval")
    failed = parse_event(kind, {"hook_event_name": "Fail", "error": "billing_error"}, HOOK_WORDS)
    assert failed.ending.failure.cause == "limit"
