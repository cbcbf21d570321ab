"""A new daemon finds each agent as it is, and invents no turn."""

import asyncio
import os
import signal

import pytest

from host_agent.agents.terminal import status
from host_agent.agents.terminal.driver import TerminalDriver
from host_agent.agents.terminal.status import ScreenStatus
from host_agent.kind_support.hooks import HookEvent
from host_agent.kind_support.reading import Reading
from host_agent.kinds.catalog import load_kinds
from host_agent.terminal import agent_terminal
from shared.errors import LongwireError
from shared.status import AgentStatus
from tests.support.hosts import ScriptedAgent
from tests.support.projects import toml
from tests.support.scripted_agent import BOX_KIND
from tests.support.servers import wait_until


async def reconnect(agent, last_status):
    agent.driver = await TerminalDriver.reconnect(agent.kind, last_status=last_status, **agent._places())
    agent.statuses = [agent.driver.state.status]


@pytest.mark.parametrize("options", [(), ("--box",)], ids=["generic", "box"])
async def test_an_idle_agent_never_looks_busy_however_late_its_holder_answers(agent, monkeypatch, options):
    await agent.script(*options)
    await agent.driver._monitor.foreground.probe()  # the holder now has the saved state
    await agent.lose_daemon()
    await reconnect(agent, AgentStatus.IDLE)
    assert (agent.statuses, agent.hold) == (["idle"], None)

    holder = agent.driver.holder_pid
    await agent.driver.disconnect()
    monkeypatch.setattr(agent_terminal, "_CONNECT_TIMEOUT", 0.05)
    os.kill(holder, signal.SIGSTOP)
    try:
        await reconnect(agent, AgentStatus.DONE)
        assert agent.hold == "unknown_screen"
    finally:
        os.kill(holder, signal.SIGCONT)
    await agent.until_hold(None)
    assert agent.statuses == ["idle"]


async def test_what_comes_before_a_late_holder_answers_is_added_to_its_notes(agent, monkeypatch):
    await agent.script()
    agent.driver.report(AgentStatus.IDLE)
    await agent.driver.press(["a", "b"])
    holder = agent.driver.holder_pid
    await agent.driver.disconnect()
    with monkeypatch.context() as impatient:
        impatient.setattr(agent_terminal, "_CONNECT_TIMEOUT", 0.05)
        os.kill(holder, signal.SIGSTOP)
        try:
            await reconnect(agent, AgentStatus.IDLE)
            agent.driver.report(AgentStatus.WORKING)
        finally:
            os.kill(holder, signal.SIGCONT)
    await agent.until(lambda: agent.hold != "unknown_screen")
    assert agent.hold == "working"

    await agent.driver._monitor.foreground.probe()  # the holder now has the saved state
    await agent.driver.disconnect()
    await reconnect(agent, AgentStatus.WORKING)
    assert agent.hold == "working"
    agent.driver.report(AgentStatus.IDLE)
    assert agent.hold == "draft"


async def test_an_agent_that_printed_while_no_daemon_was_there_is_working(agent, tmp_path, monkeypatch):
    go, printed = tmp_path / "go", tmp_path / "printed"
    script = f"echo up; until [ -e {go} ]; do sleep 0.02; done; echo more; touch {printed}; exec sleep 600"
    await agent.spawn(["sh", "-c", script])
    await agent.until(lambda: agent.driver.text() and agent.hold is None)
    await agent.driver.disconnect()
    before = asyncio.get_running_loop().time()
    go.touch()
    await agent.until(printed.exists)
    monkeypatch.setattr(status, "QUIET", 600)
    await reconnect(agent, AgentStatus.IDLE)
    assert agent.driver._terminal.quiet_since >= before
    assert (agent.statuses, agent.hold) == (["working"], "working")


def test_a_turn_that_ended_while_no_daemon_was_there_is_done(host, tmp_path):
    host.write_settings(f"kinds.boxed = {toml(BOX_KIND)}")
    late, busy = ScriptedAgent(host, "late"), tmp_path / "busy"
    host.json("start", "late", "--kind", "boxed", "--", *late.command, "--box", "--busy-while", busy)
    busy.touch()
    host.json("wait", "late", "--until", "working")
    # Generic agents, whose real turns begin with a report or a message. Reports hold their status still.
    reporter = host.start("reporter").report("working")
    asked, unasked = (host.start(name).report("blocked") for name in ("asked", "unasked"))
    host.json("send", "asked", "go")
    asked.json("inbox")
    host.json("down")
    busy.unlink()
    wait_until(lambda: host.agent(late.name)["status"] == "done", "its turn to end")
    statuses = [host.agent(each.report("idle").name)["status"] for each in (reporter, asked, unasked)]
    assert statuses == ["done", "done", "idle"]


async def test_a_turn_that_is_slow_to_show_is_not_ended_by_a_restart(agent):
    await agent.script("--box", kind=load_kinds({"slow": BOX_KIND | {"turn_lag": 600}})["slow"])
    for event, expected in ((HookEvent("Prompt", "prompt"), "working"), (HookEvent("Stop", "stop"), "idle")):
        agent.driver.on_event(event)
        await agent.driver.disconnect()
        await reconnect(agent, AgentStatus(expected))
        assert agent.statuses == [expected]


@pytest.mark.parametrize("last", [AgentStatus.IDLE, AgentStatus.WORKING])
def test_a_screen_that_cannot_be_read_keeps_the_earlier_daemons_status(last):
    tracker = ScreenStatus(ready_after=0, turn_lag=0, was_ready=True, last=last)
    assert tracker.find(0, lambda: Reading(None, "screen: not recognised")).status is last


@pytest.mark.parametrize("last", [AgentStatus.WORKING, AgentStatus.BLOCKED])
def test_the_earlier_daemons_turn_goes_on_past_its_dialog_and_a_glimpse_of_the_prompt(last):
    unreadable, dialog, prompt = (
        Reading(each, "screen") for each in (None, AgentStatus.BLOCKED, AgentStatus.IDLE)
    )
    for screens in ([unreadable], [dialog, unreadable], [prompt]):
        tracker = ScreenStatus(ready_after=0, turn_lag=0, was_ready=True, last=last)
        findings = [tracker.find(0, lambda screen=screen: screen) for screen in screens]
        assert findings[-1].status is AgentStatus.WORKING
    assert tracker.find(status.IDLE_SETTLES, lambda: prompt).status is AgentStatus.IDLE


async def test_keys_that_end_the_program_were_sent_and_later_ones_are_not(agent, monkeypatch):
    await agent.spawn(["sh", "-c", "echo up; read line"])
    await agent.until(agent.driver.text)
    monitor = agent.driver._monitor
    probe = monitor.foreground.probe

    async def probe_too_late():
        await agent.until_hold("exited")
        await probe()

    monkeypatch.setattr(monitor.foreground, "probe", probe_too_late)
    await agent.driver.press(["enter"])
    with pytest.raises(LongwireError, match="closed"):
        await agent.driver.press(["enter"])
