import pytest

from host_agent.kind_support.endings import Failure
from host_agent.kind_support.requests import DialogRequest, Option, Question, parse_answers
from shared.errors import LongwireError

DATABASE = Question("Which database?", (Option("SQLite", "one file"), Option("Postgres")))
CHECKS = Question("Which checks?", (Option("Lint"), Option("Types"), Option("Tests")), multiple=True)


@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        (Failure("API Error: 400 You're out of extra usage."), "limit"),
        (Failure("You are out of credits", 403), "limit"),
        (Failure("You hit your spend cap", stated="other"), "limit"),
        (Failure("Quota exceeded for this project"), "limit"),
        (Failure("You've hit your session limit · resets 3pm"), "limit"),
        (Failure("API Error: Request rejected (429) · slow down"), "limit"),
        (Failure("Please run /login · API Error: 401 no"), "login"),
        (Failure("Please run /login · API Error: 403 OAuth token has been revoked"), "login"),
        (Failure("unexpected status 401 Unauthorized"), "login"),
        (Failure("API Error: 529 Busy"), "passing"),
        (Failure("API Error: Connection error."), "passing"),
        (Failure("API Error: Unable to connect to API (ECONNREFUSED)"), "passing"),
        (Failure("API Error: 400 connection_id is not a known field"), "other"),
        (Failure("API Error: 400 You have reached your context limit"), "other"),
        (Failure("Prompt is too long"), "other"),
    ],
)
def test_a_failure_has_a_cause(failure, cause):
    assert failure.cause == cause


@pytest.mark.parametrize(
    ("text", "answers"),
    [
        ("2\n1, 3", [["Postgres"], ["Lint", "Tests"]]),
        (" SQLite \r\n3 3 2\n", [["SQLite"], ["Tests", "Types"]]),
        ("Redis 7\n4", [["Redis 7"], ["4"]]),
    ],
)
def test_answers_are_numbers_or_text(text, answers):
    assert parse_answers((DATABASE, CHECKS), text) == answers


def test_a_label_that_is_a_number_is_taken_as_the_label():
    workers = Question("How many?", (Option("2"), Option("1")))
    assert parse_answers((workers,), "1") == [["1"]]


@pytest.mark.parametrize("text", ["", "1", "1\n\n2", "1, 2\n1", "1\n2\n3", "1\n" + "x" * 100_000])
def test_answers_that_do_not_fit_the_form_are_refused(text):
    with pytest.raises(LongwireError, match="Give one"):
        parse_answers((DATABASE, CHECKS), text)


def test_a_form_shows_the_numbers_to_answer_with():
    assert str(DialogRequest("", questions=(DATABASE, CHECKS))).splitlines()[:5] == [
        "Which database?",
        "  1. SQLite: one file",
        "  2. Postgres",
        "",
        "Which checks? (one or more)",
    ]
