import asyncio
import os
import select
import socket
from contextlib import ExitStack, closing

import psutil
import pytest

from host_agent.access.caller_programs import RunningPrograms
from host_agent.access.callers import Callers
from host_agent.base.client import Client
from host_agent.base.home import Home
from host_agent.store.database import Database
from host_agent.store.events import EventLog, News
from shared import limits
from shared.errors import LongwireError
from tests.benchmarks.soak import keeps_growing
from tests.support.direct import ask, begin, refusal
from tests.support.hosts import Host
from tests.support.servers import PATIENCE, wait_until

SETTINGS = "[limits]\nwaiting_messages = 3\nwaiting_mib = 20\ndaily_messages = 20\n"


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    with closing(Host(tmp_path_factory.mktemp("floods"), "solo")) as host:
        host.write_settings(SETTINGS)
        host.json("up")
        yield host


def is_refused(host, operation, **args):
    try:
        ask(host, operation, **args)
    except LongwireError as error:
        assert error.code == "too_many"
        return True
    return False


def test_a_gate_that_never_opens_holds_a_bounded_backlog_of_each_sender(host):
    ask(host, "whoami", join_as="deaf")
    flood = {"target": "deaf", "body": b"hello", "join_as": "flooder"}
    sent = [ask(host, "send", **flood) for _ in range(3)]
    assert refusal(host, "send", **flood).code == "mailbox_full"
    assert ask(host, "send", target="deaf", body=b"x" * limits.MAX_BODY)["status"] == "collected"
    assert refusal(host, "send", target="deaf", body=b"x" * limits.MAX_BODY).code == "mailbox_full"

    host.json("down")
    host.json("up")
    assert refusal(host, "send", **flood).code == "mailbox_full"
    ask(host, "cancel", id=sent[0]["id"])
    ask(host, "send", **flood)


def test_an_agent_has_a_daily_allowance_that_is_its_own(host):
    ask(host, "whoami", join_as="quick")
    for _ in range(20):
        ask(host, "send", target="quick", body=b"hello", join_as="chatty")
        ask(host, "inbox", join_as="quick")
    assert refusal(host, "send", target="quick", body=b"hello", join_as="chatty").code == "too_many"
    ask(host, "send", target="quick", body=b"hello", join_as="quiet")


def test_one_callers_connections_are_limited_and_others_are_still_served(host):
    with ExitStack() as held:
        for _ in range(limits.CALLER_CONNECTIONS):
            held.callback(Client(Home(str(host.home))).close)
        assert {refusal(host, "status").code for _ in range(1000)} == {"too_many"}
        assert host.json("status")["running"]
    wait_until(lambda: not is_refused(host, "status"), "the seats to be given back")


def test_a_client_that_never_reads_holds_a_bounded_amount(host):
    ask(host, "whoami", join_as="hoarder")
    large = ask(host, "send", target="hoarder", body=b"x" * limits.MAX_BODY)
    with ExitStack() as held:
        for _ in range(limits.CALLER_BYTES // limits.MAX_BODY):
            client = held.enter_context(closing(Client(Home(str(host.home)))))
            client.request("message", {"id": large["id"], "body": True})
            assert select.select([client], [], [], PATIENCE)[0]
        assert refusal(host, "send", target="hoarder", body=b"x" * limits.MIB).code == "too_many"
        assert not is_refused(host, "status")
        assert len(host.run("message", large["id"], "--body").stdout) == limits.MAX_BODY
    wait_until(lambda: not is_refused(host, "send", target="hoarder", body=b"x" * limits.MIB), "its share")


def test_a_stuck_viewer_holds_up_neither_a_flooding_agent_nor_the_others(host):
    calm, done = host.start("calm"), host.folder / "flooded"
    flood = f"read go; yes {'flood' * 15} | head -c {8 * limits.VIEWER_BACKLOG}; touch {done}; read more"
    host.json("start", "noisy", "--kind", "generic", "--", "sh", "-c", flood)
    with closing(begin(host, "attach", target="noisy", read_only=True, size=[80, 24])) as stuck:
        assert select.select([stuck], [], [], PATIENCE)[0]
        ask(host, "keys", target="noisy", keys=["enter"])
        ask(host, "send", target="calm", body=b"still there?")
        calm.wait_to_hear("still there?")
        wait_until(done.exists, "the flood to end")
        ask(host, "stop", target="noisy")
        shown = sum(len(frame[1]) for frame in iter(stuck.receive, None))
    assert 0 < shown < 3 * limits.VIEWER_BACKLOG


async def test_a_watcher_that_never_looks_keeps_only_the_latest_events(tmp_path):
    with closing(Database(str(tmp_path / "db"))) as database:
        events = EventLog(database)
        with events.watch("agent") as changes:
            with database.transaction():
                for number in range(5000):
                    events.publish(News("agent", "", number))
            kept = [changes.get_nowait().time for _ in range(changes.qsize())]
    assert kept == list(range(4000, 5000))


class Launches:
    """Stands in for the registry and the supervisor, with two launches that end when the test says so."""

    def __init__(self):
        self.ends = {"slow": asyncio.Event(), "quick": asyncio.Event()}
        self.holders = {}

    def starting(self):
        return list(self.ends)

    def by_holder(self):
        return dict(self.holders)

    async def launched(self, agent):
        await self.ends[agent].wait()


async def test_a_command_waits_only_for_the_launch_that_it_is_inside(monkeypatch):
    launches = Launches()
    callers = Callers(launches, launches, None, RunningPrograms())
    near, far = socket.socketpair()
    with near, far:
        async with asyncio.timeout(PATIENCE):
            assert (await callers.locate(near)).agent is None

            monkeypatch.setattr("host_agent.access.callers.HOLDER_SCRIPT", psutil.Process().cmdline()[0])
            inside = asyncio.create_task(callers.locate(near))
            await asyncio.sleep(0)
            launches.holders[os.getpid()] = "quick"
            launches.ends["quick"].set()
            assert (await inside).agent == "quick"


def test_the_soak_run_tells_growth_from_noise():
    assert keeps_growing([60 + 0.3 * step for step in range(20)], "MiB of memory")
    assert not keeps_growing([60, 75, 61, 60, 60, 61, 90, 60], "MiB of memory")
