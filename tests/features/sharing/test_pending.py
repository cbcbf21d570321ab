"""What only one host knows of so far is never shown as done."""

import pytest

from tests.features.sharing.looks import TASK, artifacts, notes, people, share, write
from tests.support.direct import answer, ask, sql
from tests.support.servers import becomes, wait_until

FULL_WHILE_IT_EXISTS = """
import os
from host_agent.features.artifacts.files import HashingWriter
take = HashingWriter.take
async def take_if_there_is_room(self, parts):
    if os.path.exists({!r}):
        raise OSError(28, "No space left on device")
    await take(self, parts)
HashingWriter.take = take_if_there_is_room
"""


def pending(host):
    return ask(host, "status").get("pending")


def news(host):
    return " ".join(each["text"] for each in ask(host, "status")["news"])


def test_an_unshare_with_the_relay_out_of_reach_is_pending_until_the_relay_knows(relay, account, new_host):
    laptop, desk = account("laptop"), account("desk")
    gpu = new_host("gpu").enroll(laptop.invite())
    ask(laptop, "task_create", name=TASK)
    ask(desk, "task_join", token=share(laptop, "editor"), user="bob", yes=True)
    share(laptop, "viewer")
    becomes(lambda: people(gpu), {"bob": ("editor", "active"), None: ("viewer", "offered")})
    relay.stop()
    laptop.wait_for_relay("disconnected")

    said = laptop.run("task", "unshare", TASK)
    assert b"no longer shared" not in said.stdout + said.stderr
    assert said.stdout.count(b"end pending") == 2 and b"other hosts go on sharing" in said.stderr
    assert laptop.json("task", "unshare", TASK, "bob")["pending"]
    assert b"bob (editor, end pending)" in laptop.run("task", "list").stdout
    laptop.stop_daemon()
    assert laptop.run("status").stdout.count(b"Pending: ") == 2
    laptop.json("up")
    assert [each["pending"] for each in ask(laptop, "task_show", name=TASK)["shares"]] == [True, True]
    assert "no longer shared" not in news(laptop)

    relay.start()
    becomes(lambda: pending(laptop), [])
    assert people(laptop) == {} and "no longer shared with bob" in news(laptop)
    for host in (gpu, desk):
        becomes(lambda h=host: people(h), {})


def test_a_deletion_and_a_revocation_are_pending_too(relay, account, new_host):
    laptop = account("laptop")
    gpu, _ = (new_host(name).enroll(laptop.invite()) for name in ("gpu", "lost"))
    assert write(laptop, "plan", "text", "main")["pending"] is False
    ask(laptop, "device_add", name="gadget", command=["true"])
    ask(laptop, "artifact_write", name="report.md", body=b"text")
    relay.stop()
    laptop.wait_for_relay("disconnected")

    for operation, name in (
        ("note_delete", "plan"),
        ("device_remove", "gadget"),
        ("artifact_delete", "report.md"),
    ):
        said = answer(laptop, operation, name=name)
        assert said["result"]["pending"] and "only this host" in said["hint"]
    assert b"lost is shut out here. So far only" in laptop.run("revoke", "lost", "--yes").stdout
    assert [each["name"] for each in ask(laptop, "hosts") if each["pending"]] == ["lost"]
    assert len(pending(laptop)) == 2

    relay.start()
    wait_until(lambda: not pending(laptop), "the relay to have both")
    becomes(lambda: notes(gpu, "main"), {})


def share_an_artifact(account, patch):
    laptop, desk = account("laptop"), account("desk")
    laptop.restart_with(patch)
    ask(laptop, "task_create", name=TASK)
    ask(desk, "task_join", token=share(laptop, "editor"), user="bob", yes=True)
    ask(desk, "artifact_write", name="report.md", body=b"Results", task=TASK)
    becomes(lambda: artifacts(laptop), {"report.md": "Results"})
    return laptop, desk


@pytest.mark.long
def test_their_artifact_is_kept_once_the_disk_has_room(account, tmp_path):
    full = tmp_path / "full"
    laptop, desk = share_an_artifact(account, FULL_WHILE_IT_EXISTS.format(str(full)))
    full.touch()
    ask(desk, "task_unshare", name=TASK)
    wait_until(lambda: b"No space left" in (laptop.home / "daemon.log").read_bytes(), "a try to keep it")
    full.unlink()
    becomes(lambda: sql(laptop.home, "SELECT key FROM meta WHERE key GLOB 'share:*'"), [])
    assert artifacts(laptop) == {"report.md": "Results"}


@pytest.mark.long
def test_the_person_is_told_of_an_artifact_that_there_is_no_quota_to_keep(account):
    patch = "from shared import limits; limits.HOST_ARTIFACT_BYTES = 1"
    laptop, desk = share_an_artifact(account, patch)
    ask(desk, "task_unshare", name=TASK)
    wait_until(lambda: "report.md was not kept" in news(laptop), "the news")
