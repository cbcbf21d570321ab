"""The states that only Codex has: those of its server, its threads and its permissions."""

import json
import os
import re
import shlex
import signal
import stat
import sys
import time
from pathlib import Path

import psutil
import pytest

from tests.real_agents.states.stage import NAME
from tests.real_agents.states.table import on_stage
from tests.real_agents.states.test_requests import until_asked
from tests.support.mock_model import Refuse, Shell, Tool
from tests.support.projects import git, new_repository
from tests.support.real_agents import install
from tests.support.servers import is_alive

both_ways = on_stage(kinds=["codex"])
by_channel = on_stage(kinds=["codex"], ways=["channel"])


def explain(stage, name=NAME):
    return stage.host.look("explain", target=name)


def sandbox_of(turn):
    return re.findall(r"`sandbox_mode` is `([\w-]+)`", turn.seen)[-1]


def go_to_another_thread(stage, command):
    """Typed, Longwire hears of the move only with the next prompt."""
    before = explain(stage)["session"]
    stage.enter(command)
    stage.until(lambda: f"› {command}" not in stage.screen, "the command to be taken")
    stage.until(lambda: stage.way != "channel" or explain(stage)["session"] != before, "the other thread")
    stage.until_still()


@on_stage(kinds=["codex"], ways=["channel"], quick=True)
def test_it_is_followed_from_thread_to_thread_and_keeps_its_sandbox(stage):
    stage.flags = ["--mode", "read-only"]
    stage.start()
    first = explain(stage)["session"]
    for command, remembers in (("/new", False), (f"/resume {first}", True), ("/fork", True)):
        go_to_another_thread(stage, command)
        turn = stage.heard(cue := stage.send("Still there?")["cue"])
        assert (stage.remembers in turn.seen, sandbox_of(turn)) == (remembers, "read-only"), command
        stage.until_shown(cue)
        stage.until_ready(NAME)
    assert explain(stage)["session"] != first


@both_ways
def test_a_thread_that_had_full_access_gets_only_what_the_launch_gives(stage):
    stage.start()
    stage.enter("/permissions")
    stage.until_shown("Full Access")
    stage.press("3")
    stage.until_shown("continue anyway")
    stage.press("enter")
    stage.until(lambda: stage.way != "channel" or explain(stage)["mode_in_force"] == "full", "the new mode")
    assert sandbox_of(stage.converse(NAME, "With full access")) == "danger-full-access"
    stage.host.json("stop", NAME)
    stage.host.json("resume", NAME)
    assert sandbox_of(stage.converse(NAME, "Resumed")) == "read-only"


@both_ways
def test_a_narrower_choice_of_the_persons_outlasts_a_new_conversation(stage):
    stage.flags = ["--mode", "full"]
    stage.start()
    stage.enter("/permissions")
    stage.until_shown("Read Only")
    stage.press("4")
    go_to_another_thread(stage, "/clear")
    stage.remembers = None
    assert sandbox_of(stage.assert_arrives(stage.send("Afresh"))) == "read-only"


@both_ways
def test_the_persons_permission_profile_and_overrides_are_in_force(stage):
    stage.gestures.edit_settings(stage, "model =", 'default_permissions = "mine"\nmodel =')
    profile = '[permissions.mine]\nextends = ":workspace"\nfilesystem = {"/private-papers" = "deny"}'
    stage.gestures.add_settings(stage, profile)
    stage.flags = ["--model", "other", "--effort", "high"]
    stage.args = ["-c", "developer_instructions=Speak like a pirate"]
    stage.start()
    turn = stage.model.turns[-1]
    assert "/private-papers" in turn.seen
    assert "Speak like a pirate" in turn.seen
    assert (turn.model, turn.request["reasoning"]["effort"]) == ("other", "high")


@by_channel
def test_a_profile_is_kept_by_typing(stage):
    (stage.host.folder / ".codex/work.config.toml").write_text('developer_instructions = "At work"')
    stage.args = ["--profile", "work"]
    stage.start(converse=False)
    assert "At work" in stage.converse(NAME, "Hello").seen
    assert "--profile" in explain(stage)["why"]


@pytest.mark.parametrize(
    ("word", "fault"),
    [("--version", "echo codex-cli 0.99.0; exit"), ("app-server", "exit 1"), ("--remote", "exit 2")],
)
@by_channel
def test_without_its_server_the_same_launch_is_typed_to(stage, word, fault):
    program = stage.host.folder / "bin/codex"
    program.unlink()
    program.write_text(
        f'#!/bin/sh\nif [ "$1" = {word} ]; then {fault}; fi\nexec {shlex.quote(str(install("codex")))} "$@"\n'
    )
    program.chmod(0o755)
    stage.start(converse=False)
    assert sandbox_of(stage.assert_arrives(stage.send("Hello"))) == "read-only"
    assert explain(stage)["way"] == "typing"
    assert not any("app-server" in each.cmdline() for each in processes(stage))


def processes(stage):
    runner = psutil.Process(explain(stage)["pid"])
    return [runner, *runner.children(recursive=True)]


def innermost(family, word):
    return [each for each in family if word in each.cmdline()][-1]


ENDS = {
    "stop": (lambda stage, family: stage.host.json("stop", NAME), None),
    "quit": (lambda stage, family: stage.enter("/quit"), 0),
    "interface killed": (lambda stage, family: innermost(family, "--remote").kill(), -signal.SIGKILL),
    "runner killed": (lambda stage, family: family[0].kill(), -signal.SIGKILL),
    "server killed": (lambda stage, family: innermost(family, "app-server").kill(), -signal.SIGKILL),
}


@pytest.mark.parametrize("end", ENDS)
@by_channel
def test_its_server_is_private_and_ends_with_it(stage, end):
    stage.start()
    stage.begin_thinking()
    family = processes(stage)
    words = innermost(family, "app-server").cmdline(), innermost(family, "--remote").cmdline()
    sockets = [Path(word[7:]).resolve() for each in words for word in each if word.startswith("unix://")]
    assert [stat.S_IMODE(socket.stat().st_mode) for socket in sockets] == [0o600, 0o600]
    act, code = ENDS[end]
    act(stage, family)
    exited = stage.until_agent(NAME, status="exited")
    stage.until(lambda: not any(map(is_alive, family)), "all its processes to end")
    assert code is None or exited["exit_code"] == code
    assert end == "runner killed" or not any(map(os.path.lexists, sockets))
    stage.host.json("resume", NAME)
    stage.assert_arrives(stage.send("Back again"))


@both_ways
def test_a_subagents_view_never_gets_a_message(stage):
    stage.start()
    check_view(stage, stage.gestures.open_subagent_view(stage))


@both_ways
def test_nor_does_a_side_chat_that_fills_a_narrow_window(stage):
    stage.start()
    with stage.attached(size=(45, 20)):
        check_view(stage, stage.gestures.open_side_view(stage))


def check_view(stage, leave):
    session, message = explain(stage)["session"], stage.send("For the main one")
    if stage.way != "channel":
        stage.assert_waits(message, "blocked", "unknown_screen")
        leave()
    assert "An aside" not in stage.assert_arrives(message).seen
    assert explain(stage)["session"] == session


@by_channel
def test_an_urgent_message_reaches_a_turn_that_only_polls_its_command(stage):
    def poll(turn):
        session = int(re.search(r"session ID (\d+)", turn.tool_result)[1])
        return Tool("write_stdin", {"session_id": session, "chars": ""})

    stage.start()
    scene = stage.begin_turn(stage.gestures.background_command("sleep 600"), *[poll] * 99)
    stage.results(scene)
    turn = stage.assert_arrives(stage.send("Stop that", "--now"))
    assert f"finished {scene.cue}" not in turn.seen


@by_channel
def test_an_urgent_message_is_not_left_in_the_turn_of_a_persons_own_command(stage):
    stage.start()
    stage.press("!")
    stage.enter("until test -e go; do sleep 0.1; done")
    stage.until_agent(NAME, status="working")
    urgent = stage.send("Change of plan", "--now")
    stage.until(lambda: stage.submissions, "the submission")
    (stage.host.work / "go").touch()
    stage.assert_arrives(urgent)


@by_channel
def test_a_message_that_the_server_had_is_given_again_after_an_esc(stage):
    """The person's slow hook holds the step open, with the message between Longwire and the model."""
    mark = stage.host.folder / "in-hook"
    stage.gestures.add_hook(stage, "PostToolUse", f"touch {mark}; sleep 25")
    stage.start()
    thinking = stage.begin_thinking(then=Shell("true"))
    urgent = stage.send("Change of plan", "--now")
    stage.until(lambda: stage.submissions, "the submission")
    thinking.release()
    stage.until(mark.exists, "the hook")
    assert stage.host.message(urgent)["status"] == "collected"
    stage.press("esc")
    stage.assert_arrives(urgent)
    stage.assert_arrives(stage.send("Next"))
    assert stage.times_heard(urgent["cue"]) == 1


@by_channel
def test_a_receipt_and_an_ending_that_no_daemon_heard_are_found(stage):
    waiting, go = stage.host.folder / "waiting", stage.host.folder / "go"
    hook = f"grep -q Slowly || exit 0; touch {waiting}; until test -e {go}; do sleep 0.1; done"
    stage.gestures.add_hook(stage, "UserPromptSubmit", hook)
    stage.start()
    stage.script.on("Slowly", Refuse(401, "Invalid API key"))
    message = stage.send("Slowly")
    stage.until(waiting.exists, "the hook")
    stage.host.kill_daemon()
    go.touch()
    stage.heard("Slowly")
    stage.assert_arrives(message)
    stage.until_agent(NAME, dialog="login")
    stage.assert_arrives(stage.send("Next"))
    assert stage.times_heard(message["cue"]) == 1


@both_ways
def test_a_limit_tells_when_it_is_over(stage):
    stage.start()
    resets = int(time.time()) + 7200
    window = {"x-codex-primary-used-percent": "100", "x-codex-primary-reset-at": str(resets)}
    stage.script.failure = Refuse(headers=window)
    stage.send("Anyone?")
    assert time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(resets)) in str(
        stage.until_agent(NAME, status="paused")
    )


@by_channel
def test_the_person_may_answer_first(stage):
    stage.start()
    stage.begin_turn(Shell("touch made", escalate=True))
    asked = until_asked(stage, "approval")
    stage.until_shown("Yes, proceed")
    stage.press("y")
    stage.until_ready(NAME)
    assert (stage.host.work / "made").exists()
    assert "nothing was answered" in stage.host.refusal("deny", NAME, "--seen", asked["seen"])["message"]


@by_channel
def test_a_subagents_dialog_is_closed_once_it_is_answered_from_afar(stage):
    stage.start()
    stage.script.on("Help me out", Shell("touch made", escalate=True))
    stage.begin_turn(stage.gestures.background_subagent("Help me out"))
    stage.until_shown("Yes, proceed")
    stage.host.kill_daemon()
    stage.host.json("approve", NAME, "--seen", until_asked(stage, "approval")["seen"])
    stage.until((stage.host.work / "made").exists, "the approved command")
    stage.until_ready(NAME)
    assert "Yes, proceed" not in stage.screen


@by_channel
def test_a_request_for_permissions_is_shown_and_granted_for_one_turn(stage):
    stage.args = ["--enable", "request_permissions_tool"]
    stage.start()
    for answer in ("deny", "approve"):
        scene = stage.begin_turn(Tool("request_permissions", {"permissions": {"network": {"enabled": True}}}))
        assert "network" in until_asked(stage, "approval")["request"]
        stage.host.json(answer, NAME)
        granted = json.loads(stage.results(scene)[0])
        assert (bool(granted["permissions"]["network"]), granted["scope"]) == (answer == "approve", "turn")


@by_channel
def test_an_mcp_tool_is_approved_and_only_a_form_of_texts_takes_an_answer(stage):
    server = json.dumps(["-IS", str(Path(__file__).with_name("form_server.py"))])
    stage.gestures.add_settings(stage, f'[mcp_servers.mine]\ncommand = "{sys.executable}"\nargs = {server}')
    stage.start()

    def call_with(**fields):
        scene = stage.begin_turn(Tool("mcp__mine.ask", fields))
        assert json.dumps(fields) in until_asked(stage, "approval")["request"]
        stage.host.json("approve", NAME)
        return scene

    scene = call_with(branch={"type": "string"})
    until_asked(stage, "question")
    stage.host.json("answer", NAME, "main")
    assert '{"branch": "main"}' in stage.results(scene)[0]
    scene = call_with(wipe={"type": "boolean"})
    until_asked(stage, "question")
    stage.host.refusal("answer", NAME, "true")
    stage.host.refusal("approve", NAME)
    stage.host.json("deny", NAME)
    assert "accept" not in stage.results(scene)[0]


@both_ways
def test_questions_are_answered_by_number_or_text_or_dismissed(stage):
    """It asks only in its plan mode, and has no multiple choice."""
    options = [{"label": label, "description": "Good"} for label in ("SQLite", "Postgres")]
    questions = [
        {"id": use, "header": use, "question": f"Which for {use}?", "options": options} for use in "AB"
    ]
    ask = Tool("message_user.request_user_input", {"questions": questions})
    stage.start()
    stage.press("shift+tab")
    stage.until_shown("Plan mode")
    scene = stage.begin_turn(ask)
    assert "Which for B?" in until_asked(stage, "question")["request"]
    stage.host.json("answer", NAME, "Redis 7\n2")
    answers = json.loads(stage.results(scene)[0])["answers"]
    assert "Redis 7" in answers["A"]["answers"][-1]
    assert answers["B"]["answers"] == ["Postgres"]
    stage.until_ready(NAME)
    stage.begin_turn(ask)
    until_asked(stage, "question")
    stage.host.json("deny", NAME)
    stage.assert_arrives(stage.send("Never mind"))


@both_ways
def test_a_worktree_has_the_trust_and_the_sandbox_of_its_repository(stage):
    new_repository(stage.host.work, notes="base\n")
    tree = stage.host.folder / "tree"
    git(stage.host.work, "worktree", "add", "-q", tree)
    stage.flags = ["--cwd", tree]
    stage.start()
    stage.results(stage.begin_turn(Shell("touch inside")))
    assert (tree / "inside").exists()
    assert "`sandbox_mode` is `workspace-write`" in stage.model.turns[-1].seen
