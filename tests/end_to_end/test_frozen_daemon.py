"""A daemon that doesn't answer: nobody waits for ever, and nobody gives up on one that is only slow."""

import json
import socket
import threading
import time
from contextlib import ExitStack, contextmanager, suppress

import psutil
import pytest

from host_agent.base import liveness
from host_agent.base.client import Client
from host_agent.base.home import Home
from host_agent.features.messages.commands import SendMessage
from host_agent.mcp.caller import DaemonCaller
from shared.errors import LongwireError
from tests.support.direct import ask, begin
from tests.support.servers import PATIENCE, is_alive, wait_until

QUICK = liveness.Patience(silence=0.05, stopped=0.1, idle=0.5, busy=PATIENCE)
# The loop does nothing else meanwhile.
HELD_UP = """
import time
from host_agent.features.agents.handlers.listing import ListingOperations as operations
usual = operations.whoami
async def whoami(self, call, args):
    end = time.monotonic() + 2
    while time.monotonic() < end: {}
    return await usual(self, call, args)
operations.whoami = whoami
"""


@contextmanager
def frozen(host):
    daemon = psutil.Process(host.json("up")["pid"])
    daemon.suspend()
    try:
        yield daemon
    finally:
        with suppress(psutil.NoSuchProcess):
            daemon.resume()


def error_of(process):
    return json.loads(process.communicate(timeout=PATIENCE)[0])["error"]


def test_each_command_says_what_is_wrong_and_what_may_yet_happen(host):
    agent = host.start("lead")
    identity = agent.identity
    host.json("--as", "outsider", "inbox")
    waiting = host.spawn("--json", "send", "outsider", "never read", "--until", "delivered")
    wait_until(lambda: host.json("messages"), "the message to be accepted")
    with frozen(host) as daemon:
        commands = (["status"], ["send", "lead", "nameless"], ["keys", "lead", "y", "enter"], ["doctor"])
        status, nameless, keys, doctor = (host.spawn("--json", *words) for words in commands)
        send = host.spawn("--json", "--as", "outsider", "send", "lead", "second")
        hook = host.run("hook", input=b'{"hook_event_name": "Stop"}', env=identity)
        assert (hook.returncode, hook.stdout, hook.stderr) == (0, b"", b"")
        said = error_of(status)
        assert said["code"] == error_of(keys)["code"] == "daemon_frozen"
        assert str(daemon.pid) in said["message"] and "may yet" not in said["message"]
        assert "may yet" in error_of(send)["message"]
        assert error_of(nameless)["code"] == "daemon_frozen"
        assert "don't send it again" in error_of(waiting)["message"]
        assert "daemon" in error_of(doctor)["message"]
    agent.wait_to_hear("second")
    assert len(agent.prompts) == 1, "keys that come late could answer another question"
    assert len(host.json("messages")) == 2, "a caller that has ended could have been any agent's"


def test_down_ends_it_and_the_agents_live_on(host):
    host.start("lead")
    with frozen(host) as daemon:
        assert b"frozen" in host.run("down").stdout
        assert not is_alive(daemon)
    assert host.json("list")[0]["status"] != "exited"


async def test_a_tool_gives_up_too(host):
    caller = DaemonCaller(Home(str(host.home)), "outsider")
    host.json("up")
    with frozen(host), pytest.raises(LongwireError, match="may yet") as failure:
        async with caller.call(SendMessage(target="outsider", body=b"text")):
            pass
    assert failure.value.code == "daemon_frozen"


def test_a_message_is_not_handed_to_a_caller_that_has_given_up(host):
    host.json("--as", "outsider", "inbox")
    host.json("send", "outsider", "keep me")
    with frozen(host):
        begin(host, "inbox", join_as="outsider").close()
    wait_until(lambda: "keep me" in str(host.json("--as", "outsider", "inbox")), "the message")


def test_a_full_backlog_is_waited_out_or_said_to_have_taken_nothing(host):
    home = Home(str(host.home))
    with frozen(host) as daemon, ExitStack() as callers:
        with suppress(BlockingIOError, ConnectionRefusedError):
            while True:
                with socket.socket(socket.AF_UNIX) as caller:
                    caller.setblocking(False)
                    caller.connect(home.socket)
        with pytest.raises(LongwireError, match="Nothing was sent"):
            Client(home, QUICK)
        callers.callback((thaw := threading.Timer(0.5, daemon.resume)).join)
        thaw.start()
        assert ask(host, "status")["pid"] == daemon.pid


@pytest.mark.parametrize(("doing", "is_frozen"), [("pass", False), ("time.sleep(2)", True)])
def test_a_daemon_that_works_is_slow_and_one_that_does_nothing_is_frozen(host, doing, is_frozen):
    host.restart_with(HELD_UP.format(doing))
    client = Client(Home(str(host.home)), QUICK)
    client.request("whoami", {})
    with pytest.raises(LongwireError, match="stuck") if is_frozen else ExitStack():
        assert client.answer()["exit"] == 0
    client.close()


def test_a_wait_outlasts_every_patience_while_the_daemon_is_well(host):
    host.json("--as", "outsider", "inbox")
    client, began = Client(Home(str(host.home)), QUICK), time.monotonic()
    client.request("wait", {"target": "outsider", "until": "exited", "timeout": 1.5})
    assert client.answer()["exit"] == 2 and time.monotonic() - began >= 1.5
    client.close()
