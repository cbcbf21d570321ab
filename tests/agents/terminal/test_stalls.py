"""A daemon that stands still, as in a slow write to disk, doesn't take that for an agent's silence."""

import asyncio
import socket
import tempfile
import time

import uvloop

from host_agent.agents.terminal import status
from host_agent.agents.terminal.answering import dialogs
from host_agent.kinds.catalog import load_kinds
from tests.agents.terminal.rig import Agent
from tests.support.servers import wait_until


def test_what_was_printed_meanwhile_is_read_before_an_agent_is_found_quiet(tmp_path, monkeypatch):
    go, printed = tmp_path / "go", tmp_path / "printed"
    script = f"echo up; until [ -e {go} ]; do sleep 0.02; done; echo more; touch {printed}; exec sleep 600"
    monkeypatch.setattr(status, "QUIET", 600)

    async def screen_when_first_idle(agent, ours, theirs):
        await agent.spawn(["sh", "-c", script])
        await agent.until(lambda: agent.driver.text() and agent.hold == "working")
        loop, monitor, screens = asyncio.get_running_loop(), agent.driver._monitor, []
        monkeypatch.setattr(monitor, "_on_idle", lambda: screens.append(agent.driver.text()))

        def stand_still():
            loop.remove_reader(ours)
            go.touch()
            wait_until(printed.exists, "more output")
            monkeypatch.setattr(status, "QUIET", time.monotonic() - monitor.screen.last_output + 1)
            monitor.look()
            wait_until(lambda: time.monotonic() > monitor._timer._due + 0.2, "the next look to be overdue")

        loop.add_reader(ours, stand_still)  # after a reader, uvloop runs its timers before it polls again
        theirs.send(b".")
        await agent.until(lambda: screens)
        return screens[0]

    async def main(sockets):
        (tmp_path / "agent").mkdir()
        agent, (ours, theirs) = Agent(tmp_path / "agent", f"{sockets}/holder"), socket.socketpair()
        with ours, theirs:
            try:
                return await screen_when_first_idle(agent, ours, theirs)
            finally:
                await agent.close()

    with tempfile.TemporaryDirectory(prefix="lw") as sockets:
        assert uvloop.run(main(sockets)).split() == ["up", "more"]


async def test_a_dialog_that_was_drawn_further_meanwhile_is_not_yet_steady(agent, tmp_path, monkeypatch):
    go, printed = tmp_path / "go", tmp_path / "printed"
    script = f"echo Allow; until [ -e {go} ]; do sleep 0.02; done; echo it; touch {printed}; exec sleep 600"
    rule = {"name": "asks", "status": "blocked", "dialog": "approval", "text": "Allow", "approve": ["y"]}
    await agent.spawn(["sh", "-c", script], kind=load_kinds({"asking": {"rules": [rule]}})["asking"])
    await agent.until_hold("blocked")
    monitor = agent.driver._monitor

    async def stand_still(timeout):
        monkeypatch.undo()
        go.touch()
        wait_until(printed.exists, "the rest of the dialog")
        over = time.monotonic() + timeout
        wait_until(lambda: time.monotonic() > over, "the wait to be over")

    monkeypatch.setattr(monitor, "news", stand_still)
    steady = await dialogs.steady_digest(monitor)
    await agent.until(lambda: "it" in agent.driver.text())
    assert steady == dialogs.digest(monitor)
