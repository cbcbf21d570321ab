import sqlite3
import time
from contextlib import closing

from host_agent.features.office.merged_history import merge_steps
from host_agent.features.office.moments import MessageStep
from shared.status import Status
from tests.features.office.server.visitor import Visitor
from tests.support.direct import sql
from tests.support.disks import crash_on_a_disk_that_fills_after
from tests.support.servers import wait_until
from tests.support.team import Child, wait_for_job


def course(*steps, sent=100):
    merged = merge_steps(
        sent, [MessageStep(time, Status(status), None, *held) for time, status, *held in steps]
    )
    return [(step.time, step.status, *[True] * step.held) for step in merged]


def test_a_late_word_never_takes_a_message_back():
    sender = [(100, "pending"), (110, "queued"), (900, "unconfirmed")]
    receiver = [(120, "queued"), (130, "collected"), (140, "delivered")]
    assert course(*sender, *receiver) == [
        (100, "pending"),
        (110, "queued"),
        (130, "collected"),
        (140, "delivered"),
    ]


def test_nothing_happens_to_a_message_before_it_is_sent():
    assert course((40, "delivered"), (101, "pending"), (30, "collected")) == [
        (100, "collected"),
        (100, "delivered"),
    ]


def test_an_earlier_step_may_be_heard_of_last():
    heard_first = merge_steps(100, [MessageStep(120, Status.QUEUED)])
    steps = merge_steps(100, [*heard_first, MessageStep(101, Status.PENDING)])
    assert [step.status for step in steps] == ["pending", "queued"]


def test_a_senders_doubt_gives_way_to_a_receiver_that_has_the_message():
    doubt = MessageStep(500, Status.UNCONFIRMED, "relay_lost_data")
    for collected in (130, 900):
        steps = [MessageStep(100, Status.QUEUED), doubt, MessageStep(collected, Status.COLLECTED)]
        assert merge_steps(100, steps)[-1] == steps[-1]


def test_a_hold_and_its_release_are_steps():
    steps = [(100, "collected"), (110, "collected", True), (120, "collected")]
    assert course(*steps, (111, "collected", True)) == steps


def test_a_host_learns_what_the_others_did_while_it_was_away_though_they_have_gone(laptop, gpu):
    lead, child = laptop.start("lead"), Child(gpu, "child")
    child.delegate_from(lead, "--host", "gpu")
    other, visitor = gpu.start("other"), Visitor(laptop)
    laptop.json("down")
    other.json("role", "claim", "reviewer")
    body = "é" * 1000
    local = gpu.json("send", "other", body, "--wait")
    child.finish("all done")
    wait_for_job(gpu, child.job, status="done")
    other.json("role", "release", "reviewer")
    gpu.json("stop", "other")
    with Visitor(gpu).page() as page:
        page.until(lambda: page.course("host", "laptop")[-1:] == ["offline"])
    leaving = int(time.time() * 1000)
    gpu.json("down")
    left = time.time() * 1000
    laptop.json("up")
    back = time.time() * 1000
    with Visitor(laptop).page() as page:
        page.until(
            lambda: [each["status"] for each in page.course("agent", other.card["id"])][-1:] == ["exited"]
        )
        page.until(lambda: page.state["relay"] == "connected")
        assert page.host("gpu")["state"] == "offline"
        assert page.statuses(local) == ["collected", "delivered"]
        shown = page.messages[local["id"]]
        assert (shown["to"]["host"], body.startswith(shown["preview"]), shown["is_cut"]) == (
            "gpu",
            True,
            True,
        )
        assert "working" in [each["status"] for each in page.course("agent", other.card["id"])]
        assert page.course("role", "gpu:main:reviewer") == [
            {"role": "reviewer", "agent": other.card["id"]},
            None,
        ]
        ended = [
            each["time"]
            for each in page.changes
            if each["type"] == "job" and each["value"]["status"] == "done"
        ]
        assert min(ended) < left
        assert "offline" in page.course("host", "laptop")
        page.until(lambda: page.course("host", "gpu")[-1] == "offline")  # which no host saw
        assert max(each["time"] for each in page.changes if each["id"] == "gpu") < back
    assert visitor.call("message_text", id=local["id"], hosts=["gpu"])["error"]["code"] == "host_unreachable"
    gpu.json("up")
    wait_until(
        lambda: "result" in visitor.call("message_text", id=local["id"], hosts=["gpu"]), "gpu to answer"
    )
    assert visitor.call("message_text", id=local["id"], hosts=["gpu"])["result"] == {"body": body}
    with Visitor(gpu).page() as page:
        page.until(lambda: page.course("host", "gpu", since=leaving).count("offline") >= 2)  # both say so
        page.until(lambda: page.course("host", "gpu")[-1] == "online")


def test_history_goes_on_after_the_relay_has_lost_data(served_relay, laptop, gpu):
    gpu.start("worker")
    first = gpu.json("send", "worker", "first", "--wait")
    with Visitor(laptop).page() as page:
        page.until(lambda: page.statuses(first)[-1:] == ["delivered"])
        served_relay.stop()
        page.until(lambda: page.host("gpu")["state"] == "unknown")
        second = gpu.json("send", "worker", "second", "--wait")
        served_relay.run("rotate-epoch")
        served_relay.start()
        page.until(lambda: page.statuses(second)[-1:] == ["delivered"])
        assert page.statuses(first) == ["collected", "delivered"]
        assert "unknown" not in page.course("host", "gpu")


def test_history_goes_on_after_a_repair_has_lost_events_or_left_one_unreadable(laptop, gpu):
    gpu.start("worker")
    wait_until(lambda: sql(gpu.home, "SELECT 1 FROM meta WHERE key = 'log:chronicle'"), "it to publish")
    gpu.json("down")
    damaged = (int(time.time() * 1000), b"{}")
    with closing(sqlite3.connect(gpu.home / "longwire.db")) as database, database:
        database.execute("INSERT INTO events (time, type, subject, data) VALUES (?, 'agent', '', ?)", damaged)
        ahead = "CAST(json_set(CAST(value AS TEXT), '$.place', 1000000) AS BLOB)"
        assert database.execute(f"UPDATE meta SET value = {ahead} WHERE key = 'log:chronicle'").rowcount
    after = gpu.json("send", "worker", "after the repair", "--wait")
    with Visitor(laptop).page() as page:
        page.until(lambda: page.statuses(after)[-1:] == ["delivered"])


def test_a_host_that_may_not_read_is_told_nothing(laptop, gpu, new_host):
    gpu.write_settings('[hosts]\nlaptop = "none"')
    build = new_host("build").enroll(gpu.invite())
    gpu.peer = build
    gpu.start("worker")
    laptop.start("lead")
    secret = gpu.json("send", "worker", "a secret", "--wait")
    with Visitor(build).page() as page:
        page.until(lambda: page.statuses(secret))
    build.agent("lead")
    later = build.json("send", "lead", "published after it", "--wait")
    visitor = Visitor(laptop)
    with visitor.page() as page:
        assert page.until(lambda: page.statuses(later)[:1] == ["pending"])
        assert secret["id"] not in page.messages
    assert visitor.call("message_text", id=secret["id"], hosts=["gpu"])["error"]["code"] == "not_allowed"


def test_a_notification_dismissed_on_one_host_is_read_on_its_own(laptop, gpu):
    note, visitor = gpu.start("worker").json("notify", "The build is green"), Visitor(laptop)
    with visitor.page() as page:
        page.until(lambda: page.statuses(note) == ["collected"])
        visitor.call("dismiss", id=note["id"])
        page.until(lambda: page.statuses(note) == ["collected", "delivered"])
        assert page.until(lambda: page.state["dismissed"]) == {note["id"]: True}
    assert gpu.json("inbox") == []


def test_a_dismissed_notification_leaves_the_inbox_even_if_the_disk_then_fills(host):
    agent = host.start("worker")
    dismissed, kept = agent.json("notify", "The build is green"), agent.json("notify", "The tests are red")
    with crash_on_a_disk_that_fills_after(host, "SELECT 1 FROM shared_rows WHERE key GLOB 'dismissal:*'"):
        Visitor(host).call("dismiss", id=dismissed["id"])
    assert [message["id"] for message in host.json("inbox")] == [kept["id"]]
