"""An approval or a question is shown whole, and the answer goes to that one request."""

from tests.real_agents.states.stage import NAME
from tests.real_agents.states.table import on_stage
from tests.support.mock_model import Shell

LONG_COMMAND = ["rm -f first-line", *(f"echo step-{number}-of-45" for number in range(45)), "touch made"]
QUESTIONS = [
    ("Which database?", ["SQLite", "Postgres"], False),
    ("Which checks?", ["Lint", "Types", "Tests"], True),
]


def until_asked(stage, dialog):
    stage.until_agent(NAME, dialog=dialog)
    stage.until(lambda: stage.host.look("explain", target=NAME)["seen"], "the request")
    # Codex announces a dialog, and draws it only a second after the last key.
    stage.until(lambda: "about to" not in stage.host.look("explain", target=NAME)["signal"], "the dialog")
    stage.until_still()
    return stage.host.look("explain", target=NAME)


def approve_if_shown_whole(stage, lines, made):
    asked = until_asked(stage, "approval")
    is_whole = all(line in asked["request"] for line in lines)
    assert is_whole or stage.way != "channel", asked["request"]
    if is_whole:
        screen = stage.host.json("read", NAME)["text"]
        assert all(line in screen for line in lines)
        stage.host.json("approve", NAME, "--seen", asked["seen"])
        stage.until(made.exists, "what was approved")
    else:
        assert "ttach" in stage.host.refusal("approve", NAME)["message"]
        assert not made.exists()


@on_stage(quick=True)
def test_a_long_command_is_shown_whole_or_cannot_be_approved(stage):
    stage.start()
    stage.begin_turn(Shell("\n".join(LONG_COMMAND), escalate=True))
    approve_if_shown_whole(stage, LONG_COMMAND, stage.host.work / "made")


@on_stage(kinds=["gemini"], quick=True)
def test_the_first_digest_holds_for_a_dialog_that_is_laid_out_several_times(stage):
    stage.start()
    stage.begin_turn(Shell("\n".join(LONG_COMMAND), escalate=True))
    seen = stage.until(lambda: stage.host.look("explain", target=NAME)["seen"], "the request")
    stage.host.json("approve", NAME, "--seen", seen)
    stage.until((stage.host.work / "made").exists, "what was approved")


@on_stage(needs="write_file")
def test_a_long_change_is_shown_whole_or_cannot_be_approved(stage):
    stage.start()
    lines, made = [f"change-{number}-of-90" for number in range(90)], stage.host.work / "made.txt"
    stage.begin_turn(stage.gestures.write_file(made, "\n".join(lines)))
    approve_if_shown_whole(stage, lines, made)


@on_stage(needs="background_subagent")
def test_a_subagents_approval_is_shown_to_a_person_and_answered(stage):
    stage.start()
    stage.script.on("Help me out", thinking := stage.script.pause(Shell("touch made", escalate=True)))
    stage.results(stage.begin_turn(stage.gestures.background_subagent("Help me out")))
    thinking.release()
    stage.until_shown("touch made")
    approve_if_shown_whole(stage, ["touch made"], stage.host.work / "made")


@on_stage()
def test_an_answer_goes_only_to_the_request_that_was_seen_also_after_a_crash(stage):
    stage.start()
    stage.begin_turn(Shell("touch first", escalate=True))
    first = until_asked(stage, "approval")
    stage.host.json("deny", NAME, "--seen", first["seen"])
    stage.begin_turn(Shell("touch second", escalate=True))
    until_asked(stage, "approval")
    stage.host.kill_daemon()
    second = until_asked(stage, "approval")
    assert "changed" in stage.host.refusal("approve", NAME, "--seen", first["seen"])["message"]
    assert "touch second" in stage.host.json("approve", NAME, "--seen", second["seen"])["answered"]
    stage.until((stage.host.work / "second").exists, "the approved command")
    assert not (stage.host.work / "first").exists()


@on_stage(needs="ask")
def test_a_form_is_answered_by_number_or_text_or_dismissed(stage):
    stage.start()
    for answer, expected in (
        ("2\n1, 3", ["Postgres", "Lint", "Tests"]),
        ("Redis 7\n2", ["Redis 7", "Types"]),
    ):
        scene = stage.begin_turn(stage.gestures.ask(QUESTIONS))
        until_asked(stage, "question")
        stage.host.json("answer", NAME, answer)
        [result] = stage.results(scene)
        labels = ["Redis 7", *(label for _, labels, _ in QUESTIONS for label in labels)]
        assert {label for label in labels if label in result} == set(expected)
        stage.until_ready(NAME)
    stage.begin_turn(stage.gestures.ask(QUESTIONS))
    until_asked(stage, "question")
    stage.host.json("deny", NAME)
    stage.assert_arrives(stage.send("Never mind"))
