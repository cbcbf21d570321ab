"""`longwire demo` shows what it says, and cleans up."""

import json
import os
import signal
import sys
import tempfile

import psutil
import pytest

from tests.features.office.server.visitor import Visitor
from tests.support.servers import is_alive, wait_until


@pytest.fixture
def scratch():
    """Short, so that the demo's sockets stay inside it."""
    with tempfile.TemporaryDirectory() as folder:
        yield folder


def left_behind(folder):
    processes = psutil.process_iter(["environ"])
    running = [
        each for each in processes if (each.info["environ"] or {}).get("TMPDIR") == folder and is_alive(each)
    ]
    return os.listdir(folder) + running


def test_it_shows_a_reply_a_queued_message_an_expiry_and_a_revocation_without_redis(host, scratch):
    """tests/install runs it with a real Redis."""
    done = host.run("demo", "--json", env={"TMPDIR": scratch, "PATH": os.path.dirname(sys.executable)})
    shown = json.loads(done.stdout)
    assert (done.returncode, shown.get("redis")) == (0, "fakeredis"), shown
    assert [shown[step]["status"] for step in ("request", "offline", "expired")] == [
        "replied",
        "delivered",
        "not_delivered",
    ]
    assert shown["revoked"]["code"] == "host_revoked"
    assert b"fakeredis" in done.stderr
    assert left_behind(scratch) == []
    assert not host.home.exists()


def test_ctrl_c_cleans_up(host, scratch):
    with host.spawn("demo", env={"TMPDIR": scratch}) as demo:
        next(line for line in demo.stdout if b"start reviewer" in line)
        assert left_behind(scratch)
        os.killpg(demo.pid, signal.SIGINT)
        assert (demo.communicate()[1], demo.returncode) == (b"", 130)
    assert left_behind(scratch) == []


def test_the_office_demo_stages_a_team_on_three_hosts(host, scratch):
    with host.spawn("demo", "--office", "--no-open", "--json", env={"TMPDIR": scratch}) as demo:
        try:
            visitor = Visitor(None, link=json.loads(demo.stdout.readline()))
            with visitor.page() as page:
                agents = page.until(lambda: len(page.state["jobs"]) == 5 and page.state["agents"]).values()
                assert {agent["host"] for agent in agents} == {"laptop", "build", "gpu"}
                sorts = {"request", "reply", "notice", "created"}
                page.until(lambda: {message["kind"] for message in page.messages.values()} == sorts)
                release = next(agent["id"] for agent in agents if agent["name"] == "release")
                page.until(lambda: page.state["agents"][release]["status"] == "blocked")
                seen = visitor.call("explain", target=release)["result"]["seen"]
                assert "git push" in visitor.call("approve", target=release, seen=seen)["result"]["answered"]
                page.until(lambda: any("is tagged" in each["preview"] for each in page.messages.values()))
            counts = {"note_list": 3, "artifact_list": 2, "review_list": 1, "routine_list": 1}
            wait_until(
                lambda: {each: len(visitor.call(each)["result"]) for each in counts} == counts,
                "the team's notes, artifacts and routine",
            )
        finally:
            demo.send_signal(signal.SIGINT)
        assert (b"has been stopped" in demo.communicate()[1], demo.returncode) == (True, 0)
    assert left_behind(scratch) == []
