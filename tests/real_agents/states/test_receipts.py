"""A message's status is what became of it: under refusals, interrupts, crashes and floods."""

import re
from contextlib import suppress

import psutil
import pytest

from host_agent.kinds.catalog import load_kinds
from tests.real_agents.states.stage import NAME
from tests.real_agents.states.table import on_stage
from tests.support.direct import ask
from tests.support.mock_model import Shell
from tests.support.servers import wait_until

CATALOG = load_kinds({})


@on_stage(needs="refuse_prompts")
def test_a_message_that_the_persons_own_hook_refuses_is_not_delivered(stage):
    stage.gestures.refuse_prompts(stage, "FORBIDDEN", "no secrets here")
    stage.start()
    refused = stage.host.wait_for(stage.send("FORBIDDEN"), status="not_delivered")
    assert "no secrets here" in refused["detail"]
    assert "FORBIDDEN" not in stage.assert_arrives(stage.send("Harmless")).text


@on_stage(needs="refuse_prompts", kinds=["claude", "gemini"], ways=["hooks", "typing"])
def test_a_refusal_counts_however_long_the_hook_takes(stage):
    stage.gestures.refuse_prompts(stage, "FORBIDDEN && sleep 33", "no secrets here")
    stage.start()
    assert "no secrets here" in stage.host.wait_for(stage.send("FORBIDDEN"), status="not_delivered")["detail"]


@on_stage(kinds=["gemini"])
@pytest.mark.parametrize(("body", "fate"), [("Harmless", "delivered"), ("FORBIDDEN", "not_delivered")])
def test_a_prompt_that_waits_in_the_agents_queue_ends_as_it_does_there(stage, body, fate):
    stage.gestures.refuse_prompts(stage, "FORBIDDEN", "no secrets here")
    stage.start()
    thinking = stage.begin_thinking()
    queued = stage.send(body, "--now")
    stage.until_shown(queued["cue"])
    thinking.release()
    stage.assert_arrives(stage.send("Next"))
    assert stage.host.message(queued)["status"] == fate
    assert stage.times_heard(queued["cue"]) == (fate == "delivered")


@on_stage(kinds=["gemini"])
def test_a_queued_prompt_that_never_enters_is_not_called_delivered_after_a_restart(stage):
    stage.start()
    thinking = stage.begin_thinking()
    queued = stage.send("Harmless", "--now")
    stage.until(lambda: "Queued" in stage.screen, "the queue")
    stage.host.kill_daemon()
    stage.host.json("up")
    stage.press("up")  # takes it back into the box
    stage.until(lambda: "Queued" not in stage.screen, "an empty queue")
    thinking.release()
    stage.until(lambda: stage.host.message(queued)["status"] != "collected", "its end")
    assert (stage.host.message(queued)["status"], stage.times_heard(queued["cue"])) == ("unconfirmed", 0)


@on_stage()
def test_thirty_at_once_and_the_same_text_twice_arrive_in_order(stage):
    stage.start()
    bodies = [f"Number {number // 2}!" for number in range(30)]
    for body in bodies:
        ask(stage.host, "send", target=NAME, body=body.encode())
    last = stage.assert_arrives(stage.send("The last"))
    assert re.findall(r"Number \d+!", last.seen) == bodies


@on_stage(ways=["channel"])
def test_an_urgent_message_enters_the_running_turn_at_its_next_step(stage):
    stage.start()
    thinking = stage.begin_thinking(then=Shell("longwire whoami"))
    urgent = begin_urgent(stage)
    earlier = len(stage.model.turns)
    thinking.release()
    assert stage.assert_arrives(urgent) is stage.model.turns[earlier]


@on_stage(ways=["channel"])
def test_an_urgent_message_outlasts_an_esc(stage):
    stage.start()
    stage.begin_thinking()
    urgent = begin_urgent(stage)
    stage.press(*CATALOG[stage.kind].interrupt_keys)
    stage.assert_arrives(urgent)
    stage.assert_arrives(stage.send("Next"))
    assert stage.times_heard(urgent["cue"]) == 1


@on_stage(ways=["channel"])
def test_an_urgent_message_outlasts_the_daemon(stage):
    stage.start()
    thinking = stage.begin_thinking(then=Shell("longwire whoami"))
    urgent = begin_urgent(stage)
    stage.host.kill_daemon()
    thinking.release()
    stage.host.json("up")
    stage.assert_arrives(urgent)
    stage.assert_arrives(stage.send("Next"))
    assert stage.times_heard(urgent["cue"]) == 1


@on_stage(ways=["channel"])
def test_an_urgent_message_can_be_cancelled_until_it_enters(stage):
    stage.start()
    thinking = stage.begin_thinking(then=Shell("longwire whoami"))
    urgent = begin_urgent(stage)
    stage.host.run("cancel", urgent["id"])
    stage.host.wait_for(urgent, status="not_delivered", reason="cancelled")
    thinking.release()
    stage.assert_arrives(stage.send("Next"))
    assert not stage.times_heard(urgent["cue"])


@on_stage(ways=["channel"])
def test_a_message_that_was_going_in_when_the_agent_was_killed_is_never_repeated(stage):
    stage.start()
    stage.begin_thinking()
    urgent = begin_urgent(stage)
    stage.host.json("stop", NAME)
    ended = stage.until(lambda: (found := stage.host.message(urgent))["reason"] and found, "its end")
    stage.host.json("resume", NAME)
    stage.assert_arrives(stage.send("Next"))
    assert stage.times_heard(urgent["cue"]) <= (ended["status"] == "unconfirmed")


@on_stage(ways=["channel"])
def test_what_a_channel_may_have_taken_is_never_typed_as_well(stage):
    stage.start()
    stage.begin_thinking()
    urgent = begin_urgent(stage)
    agent = psutil.Process(stage.host.look("explain", target=NAME)["pid"])
    stage.host.kill_daemon()
    for process in [*agent.children(recursive=True), agent]:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    stage.settings["kinds"][stage.kind]["channel"] = False
    stage.write_settings()
    stage.host.wait_for(urgent, status="unconfirmed")
    stage.host.json("resume", NAME)
    stage.assert_arrives(stage.send("Next"))
    assert not stage.times_heard(urgent["cue"])


@on_stage(kinds=["codex", "opencode"], ways=["typing"])
def test_a_message_that_enter_does_not_submit_says_so_and_can_be_cancelled(stage):
    stage.gestures.rebind_enter(stage)
    stage.start(converse=False)
    stuck = stage.send("Stuck")
    stage.assert_waits(stuck, "not_reading")
    stage.until_alerted("stalled")
    stage.host.run("cancel", stuck["id"])
    stage.host.wait_for(stuck, reason="cancelled")
    stage.until(lambda: "Stuck" not in stage.screen, "our text to be taken back")


@on_stage()
def test_a_fork_that_is_stopped_before_its_first_prompt_resumes_with_the_copy(stage):
    stage.start()
    stage.host.json("fork", NAME, "--name", "copy")
    stage.host.json("stop", "copy")
    stage.converse(NAME, "Only for the original")
    stage.host.json("resume", "copy")
    seen = stage.converse("copy", "For the copy").seen
    assert stage.remembers in seen
    assert "Only for the original" not in seen


def begin_urgent(stage):
    """Once the channel has it."""
    urgent = stage.send("Change of plan", "--now")
    stage.until(lambda: stage.submissions, "the submission")
    return urgent


@on_stage(kinds=["claude", "codex", "opencode"], ways=["channel"])
def test_a_turn_goes_on_while_the_daemon_is_frozen(stage):
    if stage.kind == "opencode":  # it asks even about `pwd`
        stage.flags = ["--mode", "full"]
    stage.start()
    thinking = stage.script.pause(Shell("pwd"))
    scene = stage.script.on("Go on alone", thinking, Shell("pwd"))
    stage.host.wait_for(stage.host.json("send", NAME, "Go on alone"), status="delivered")
    daemon = psutil.Process(stage.host.look("status")["pid"])
    daemon.suspend()
    try:
        thinking.release()
        wait_until(lambda: len(scene.turns) == 3, "both tools to have run")
    finally:
        daemon.resume()
    stage.assert_arrives(stage.send("After the thaw"))
