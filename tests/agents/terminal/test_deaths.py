"""The daemon, the holder or the agent dies at each step of a submission."""

import os
import signal
import sys

import pytest

from host_agent.kind_support.verdicts import Outcome
from host_agent.terminal.holder import backlog, wire
from host_agent.terminal.holder_link import HolderLink
from tests.agents.terminal.rig import frame, is_running, until

HELLO = frame("hello")
both_typists = pytest.mark.parametrize("options", [(), ("--box",)], ids=["generic", "box"])


async def submit_until(agent, monkeypatch, step):
    """Begin a submission whose daemon says nothing more from the request `step` on."""
    send, reached = HolderLink.send, []

    def send_until_step(link, operation, *rest):
        if operation == step or reached:
            reached.append(operation)
        else:
            send(link, operation, *rest)

    monkeypatch.setattr(HolderLink, "send", send_until_step)
    submission = agent.begin(HELLO, "one")
    await agent.until(lambda: reached)
    return submission


@both_typists
@pytest.mark.parametrize("step", [wire.PASTE, wire.ENTER, wire.SETTLE], ids=["paste", "enter", "settle"])
async def test_the_next_daemon_finishes_a_submission_exactly_once(agent, monkeypatch, options, step):
    await agent.script(*options)
    await submit_until(agent, monkeypatch, step)
    await agent.lose_daemon()
    monkeypatch.undo()
    await agent.reconnect()
    if step == wire.PASTE:
        assert await agent.driver.recover("one", HELLO) == Outcome.NOT_TAKEN
        assert await agent.deliver(HELLO) == Outcome.TAKEN
    else:
        assert await agent.driver.recover("one", HELLO) == Outcome.TAKEN
        assert await agent.driver.recover("one", HELLO) == Outcome.TAKEN
    assert await agent.deliver(frame("next")) == Outcome.TAKEN
    await agent.until(lambda: frame("next") in agent.prompts)
    assert agent.prompts == [HELLO, frame("next")]


@both_typists
async def test_the_next_daemon_repeats_a_swallowed_enter(agent, options):
    await agent.script("--swallow-enters", 1, *options)
    agent.begin(HELLO, "one")
    await agent.until(lambda: "read" in agent.stages("one"))
    await agent.lose_daemon()
    await agent.reconnect()
    assert await agent.driver.recover("one", HELLO) == Outcome.TAKEN
    assert await agent.until(lambda: agent.prompts) == [HELLO]


@both_typists
@pytest.mark.parametrize("step", [wire.PASTE, wire.ENTER], ids=["paste", "enter"])
async def test_a_holder_killed_before_enter_means_not_taken(agent, monkeypatch, options, step):
    await agent.script(*options)
    submission = await submit_until(agent, monkeypatch, step)
    await agent.kill_holder()
    assert await agent.outcome(submission) == Outcome.NOT_TAKEN
    assert agent.hold == "exited"
    await agent.reconnect()
    assert await agent.driver.recover("one", HELLO) == Outcome.NOT_TAKEN
    assert agent.prompts == []


async def entered_but_unread(agent, tmp_path):
    await agent.script("--canonical", "--frozen-while", frozen := tmp_path / "frozen")
    frozen.touch()
    submission = agent.begin(HELLO, "one")
    await agent.until_hold("not_reading")
    return submission


async def test_a_holder_killed_at_enter_means_unknown_for_ever(agent, tmp_path, input_stays):
    submission = await entered_but_unread(agent, tmp_path)
    await agent.kill_holder()
    assert await agent.outcome(submission) == Outcome.UNKNOWN
    await agent.reconnect()
    assert agent.hold == "exited" and "ready" in agent.driver.text()
    assert await agent.driver.recover("one", HELLO) == Outcome.UNKNOWN
    await agent.script()
    assert await agent.driver.recover("one", HELLO) == Outcome.UNKNOWN


@pytest.mark.skipif(sys.platform != "linux", reason="macOS revokes the terminal with its unread input")
async def test_an_agent_that_dies_with_enter_unread_has_not_taken_it(agent, tmp_path, input_stays):
    submission = await entered_but_unread(agent, tmp_path)
    await agent.driver.stop()
    assert await agent.outcome(submission) == Outcome.NOT_TAKEN


async def test_a_message_that_was_taken_back_is_not_taken_whatever_dies(agent, tmp_path):
    submission = await entered_but_unread(agent, tmp_path)
    await agent.until(lambda: not agent.stages("one"))
    await agent.kill_holder()
    assert await agent.outcome(submission) == Outcome.NOT_TAKEN
    await agent.reconnect()
    assert await agent.driver.recover("one", HELLO) == Outcome.NOT_TAKEN


async def test_letting_go_gives_no_outcome(agent, tmp_path, input_stays):
    submission = await entered_but_unread(agent, tmp_path)
    await agent.driver.disconnect()
    await until(submission.done)
    assert submission.cancelled()
    (tmp_path / "frozen").unlink()
    await agent.reconnect()
    assert await agent.driver.recover("one", HELLO) == Outcome.TAKEN


@both_typists
async def test_a_cancelled_submission_can_be_finished(agent, tmp_path, options, input_stays):
    await agent.script("--frozen-while", frozen := tmp_path / "frozen", *options)
    frozen.touch()
    submission = agent.begin(HELLO, "one")
    await agent.until_hold("not_reading")
    submission.cancel()
    frozen.unlink()
    assert await agent.driver.recover("one", HELLO) == Outcome.TAKEN
    assert await agent.until(lambda: agent.prompts) == [HELLO]


async def test_keys_behind_the_lock_go_in_when_the_daemon_dies(agent, monkeypatch):
    await agent.script()
    send = HolderLink.send
    await submit_until(agent, monkeypatch, wire.ENTER)
    send(agent.driver._terminal.link, wire.KEYS, 1, b"mine")
    await agent.until(lambda: "touched" in agent.stages("one"))
    await agent.lose_daemon()
    monkeypatch.undo()
    await agent.reconnect()
    await agent.until(lambda: agent.driver.text().endswith("mine"))
    assert await agent.driver.recover("one", HELLO) == Outcome.UNKNOWN
    assert agent.prompts == []


async def test_a_draft_and_the_screen_outlast_the_daemon(agent):
    await agent.script()
    await agent.driver.disconnect()
    await agent.reconnect()
    agent.type(b"half")
    await agent.until(lambda: agent.hold == "draft" and agent.driver.text().endswith("half"))
    await agent.lose_daemon()
    await agent.reconnect()
    assert agent.driver.text() == "ready\n> half"
    await agent.until_hold("draft")
    assert (await agent.driver.capacity()).multiline


async def test_an_exit_while_the_daemon_is_away_leaves_its_code_and_screen(agent, tmp_path):
    await agent.spawn(["sh", "-c", f"until [ -e {tmp_path}/go ]; do sleep 0.02; done; echo bye; exit 3"])
    await agent.lose_daemon()
    (tmp_path / "go").touch()
    await until(lambda: not is_running(agent.driver.holder_pid))
    await agent.reconnect()
    assert (agent.hold, agent.driver.state.exit_code, agent.driver.text()) == ("exited", 3, "bye")


FLOOD = """
import os, signal, sys, time
signal.signal(signal.SIGWINCH, lambda *_: os.write(1, b"drawn %d wide\\n" % os.get_terminal_size(0)[0]))
while not os.path.exists("go"): time.sleep(0.01)
sys.stdout.write(("x" * 99 + "\\n") * (int(sys.argv[1]) // 100)); print("the end", flush=True)
open("flooded", "w")
time.sleep(600)
"""


async def test_more_output_than_the_holder_keeps_forces_a_redraw(agent):
    await agent.spawn([sys.executable, "-c", FLOOD, str(2 * backlog.CAPACITY)])
    await agent.lose_daemon()
    (agent.folder / "go").touch()
    await until((agent.folder / "flooded").exists)
    await agent.reconnect()
    await agent.until(lambda: agent.driver.text().endswith("drawn 100 wide"))
    assert "the end" in agent.driver.text(5)


async def test_a_stuck_daemon_does_not_stall_the_agent(agent):
    await agent.spawn([sys.executable, "-c", FLOOD, str(2 * backlog.CAPACITY)])
    transport = agent.driver._terminal.link._transport
    transport.pause_reading()
    (agent.folder / "go").touch()
    await until((agent.folder / "flooded").exists)
    transport.resume_reading()
    await agent.until(lambda: "the end" in agent.driver.text(5))


async def test_an_agent_that_outlives_its_holder_can_still_be_stopped(agent):
    await agent.spawn(["sh", "-c", "trap '' HUP; echo up; exec sleep 600"])
    await agent.until(agent.driver.text)
    await agent.lose_daemon()
    pid = agent.driver.pid
    await agent.kill_holder()
    assert is_running(pid)
    await agent.reconnect()
    await agent.driver.stop()
    assert not is_running(pid)


async def test_a_suspended_holder_does_not_hang_stop(agent):
    await agent.script()
    os.kill(agent.driver.holder_pid, signal.SIGSTOP)
    await agent.driver.stop()
    await until(lambda: not is_running(agent.driver.holder_pid) and not is_running(agent.driver.pid))
    assert agent.hold == "exited"
