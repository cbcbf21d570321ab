"""A generic agent that prints nothing is still working on its prompt."""

import sys

import pytest

from host_agent.kind_support.verdicts import Outcome
from host_agent.terminal import subprocesses
from host_agent.terminal.holder import wire
from host_agent.terminal.holder_link import HolderLink
from tests.agents.terminal.rig import frame

PROGRAM = """
import os, subprocess, sys, threading, time
def python(code, **options): return subprocess.Popen([sys.executable, "-c", code], **options)
WORK = "import os, time\\nwhile not os.path.exists('go'): time.sleep(0.01)"
older = python("import time; time.sleep(600)")
time.sleep(0.05)
while True:
    input("> ")
    {}
"""
linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows what a process waits for")


async def prompted(agent, work):
    await agent.spawn([sys.executable, "-c", PROGRAM.format(work)])
    await agent.until(agent.driver.text)
    assert await agent.deliver(frame("go")) is Outcome.TAKEN


@pytest.fixture
def blind(monkeypatch):
    """As on macOS."""
    request = HolderLink.request

    async def unsure(link, operation, *rest):
        number, blob = await request(link, operation, *rest)
        return wire.UNSURE if operation == wire.ATTENTION else number, blob

    monkeypatch.setattr(HolderLink, "request", unsure)


async def works_until_go(agent, sign):
    await agent.until(lambda: sign in agent.driver.state.signal)
    await agent.lose_daemon()
    await agent.reconnect()
    await agent.until(lambda: sign in agent.driver.state.signal)
    assert agent.statuses[-1] == agent.driver.state.status == "working"
    (agent.folder / "go").touch()
    await agent.until_hold(None)


@linux
async def test_it_works_until_it_is_back_at_its_terminal(agent):
    await prompted(agent, "exec(WORK)")
    await works_until_go(agent, "not back at its terminal")


async def test_it_works_while_its_subprocess_does_though_it_reads_meanwhile(agent):
    await prompted(agent, "python(WORK)")
    await works_until_go(agent, "its subprocess")


async def test_a_subprocess_shows_the_work_where_no_reader_can_be_seen(agent, blind):
    await prompted(agent, "python(WORK).wait()")
    await works_until_go(agent, "its subprocess")


@linux
async def test_a_persons_prompt_begins_such_a_turn_too(agent):
    await prompted(agent, "input('> '); exec(WORK)")
    await agent.until_hold(None)
    agent.type(b"mine\r")
    await works_until_go(agent, "not back at its terminal")


@pytest.mark.parametrize(
    "helper",
    [
        "import socket; socket.create_server(('127.0.0.1', 0)).accept()",
        pytest.param("input()", marks=linux),
    ],
    ids=["on a port", "on a pipe"],
)
async def test_a_helper_server_is_no_work(agent, monkeypatch, helper):
    monkeypatch.setattr(subprocesses, "_BESIDE_PROMPT", 600)
    await prompted(agent, f"helper = python({helper!r}, stdin=subprocess.PIPE)")
    await agent.until_hold(None)


async def test_a_helper_that_only_sleeps_is_work_for_a_while(agent, monkeypatch):
    await prompted(agent, "python('import time; time.sleep(600)')")
    await agent.until(lambda: "its subprocess" in agent.driver.state.signal)
    monkeypatch.setattr(subprocesses, "_BESIDE_PROMPT", 0)
    await agent.until_hold(None)
