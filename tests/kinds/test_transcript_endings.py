"""The rows are reduced from ones that the real programs wrote."""

import pytest

from host_agent.kind_support.endings import Ending, Failure
from host_agent.kind_support.transcripts.reader import read_ending
from host_agent.kinds.adapters import ADAPTERS
from tests.kinds.histories import SECONDS, STAMP, line, write_history

INTERRUPTED = Ending(interrupted=True)


def claude(role, text, stop=None, **more):
    return line({"type": role, "message": {"content": text, "stop_reason": stop}, "timestamp": STAMP} | more)


def codex(type, **more):
    return line({"type": "event_msg", "payload": {"type": type} | more, "timestamp": STAMP})


def codex_fails(info):
    spent, other = {"used_percent": 100.0, "resets_at": 5}, {"used_percent": 40.0, "resets_at": 9}
    limits = codex("token_count", rate_limits={"primary": spent, "secondary": other})
    return limits + codex("task_complete", error={"message": "no", "codex_error_info": info})


def gemini(type, text, **more):
    return line({"id": text, "type": type, "content": text, "timestamp": STAMP} | more)


@pytest.mark.parametrize(
    ("reader", "rows", "ending"),
    [
        ("claude", claude("assistant", "yes", "end_turn"), Ending("yes")),
        ("claude", claude("assistant", "let me see", "tool_use"), None),
        ("claude", claude("assistant", "yes", "end_turn") + claude("user", "more"), None),
        ("claude", claude("user", "more") + claude("assistant", "yes", "end_turn", isSidechain=True), None),
        ("claude", claude("user", "[Request interrupted by user for tool use]"), INTERRUPTED),
        (
            "claude",
            claude("assistant", "no", isApiErrorMessage=True, apiErrorStatus=400, error="billing_error"),
            Ending(failure=Failure("no", 400, "limit")),
        ),
        ("codex", codex("task_complete", last_agent_message="yes"), Ending("yes")),
        ("codex", codex("task_complete", last_agent_message="yes") + codex("task_started"), None),
        ("codex", codex("turn_aborted", reason="interrupted"), INTERRUPTED),
        ("codex", codex_fails("usage_limit_exceeded"), Ending(failure=Failure("no", None, "limit", 5000))),
        ("codex", codex_fails("server_overloaded"), Ending(failure=Failure("no", None, "passing"))),
        (
            "codex",
            codex_fails({"http_connection_failed": {"http_status_code": 401}}),
            Ending(failure=Failure("no", 401)),
        ),
        ("gemini", gemini("gemini", "yes") + gemini("info", "a notice"), Ending("yes")),
        ("gemini", gemini("user", "more"), None),
        ("gemini", gemini("gemini", "", toolCalls=[{"name": "shell"}]), None),
        ("gemini", gemini("user", "more") + gemini("info", "Request cancelled."), INTERRUPTED),
        (
            "gemini",
            gemini("error", '[API Error: {"error":{"code":400,"message":"no","details":["QuotaFailure"]}}]')
            + gemini("info", "This request failed."),
            Ending(failure=Failure("API Error: 400 no", 400)),
        ),
        ("aider", "#### go  \n> litellm.APIError: no  \n> Retrying  \n\nyes\n\n> Tokens  \n", Ending("yes")),
        ("aider", "#### go  \n", None),
        ("aider", "#### /clear  \n> All chat history cleared.  \n", Ending()),
        ("aider", "#### go  \n> Empty response  \n", Ending(failure=Failure("Empty response"))),
        ("aider", "#### go  \n\nyes\n\n> Tokens  \n> ls\npwd  \n> Run shell commands? y  \n", Ending("yes")),
        ("aider", "#### go  \n>  \n> ^C again to exit  \n", INTERRUPTED),
        ("aider", "#### go  \n> litellm.APIError: no  \n", Ending(failure=Failure("litellm.APIError: no"))),
        ("aider", "#### go  \n> litellm.APIError: no  \n\n# aider chat started at noon\n\n> Aider  \n", None),
    ],
)
def test_the_last_turns_ending(tmp_path, reader, rows, ending):
    path, source = write_history(reader, tmp_path, "abcdefgh", [("first", "output", "answer")])
    with path.open("a") as history:
        history.write(rows)
    ended = read_ending(ADAPTERS[reader].transcript, source, SECONDS - 1)
    assert (ended and ended.ending) == ending
    assert read_ending(ADAPTERS[reader].transcript, source, float("inf")) is None


def test_a_missing_history_has_no_ending(tmp_path):
    path, source = write_history("claude", tmp_path, "abcdefgh", [])
    path.unlink()
    assert read_ending(ADAPTERS["claude"].transcript, source, 0) is None


@pytest.mark.parametrize(
    ("reader", "row"),
    [
        ("claude", {"type": "system", "promptSubmitEnding": {"ending": {"reason": "no secrets"}}}),
        (
            "claude",
            {
                "type": "system",
                "content": "UserPromptSubmit operation blocked by hook:\nno secrets\n\nOriginal prompt: key",
            },
        ),
        ("gemini", {"id": "w", "type": "warning", "content": "Agent execution blocked: no secrets"}),
    ],
)
def test_a_refusal_is_read_even_if_it_was_of_the_first_prompt(tmp_path, reader, row):
    path, source = write_history(reader, tmp_path, "abcdefgh", [])
    with path.open("a") as history:
        history.write(line(row | {"timestamp": STAMP}))
    assert read_ending(ADAPTERS[reader].transcript, source, 0).refusal == "no secrets"
