"""What must follow from a change of a job outlasts a full disk, a crash and an upgrade."""

import sqlite3
from contextlib import closing

import pytest

from host_agent.store.schema import migrations
from tests.support.direct import sql
from tests.support.disks import crash_on_a_disk_that_fills_after
from tests.support.projects import git, new_repository
from tests.support.servers import becomes
from tests.support.team import Child, wait_for_job


def has_row(table, status):
    return f"""SELECT 1 FROM events WHERE type = '{table}' AND CAST(data AS TEXT) LIKE '%"{status}"%'"""


def upgrade_after(host, *statements):
    """Leave the home as a release with no queue might have, and start this one on it."""
    host.json("down")
    with closing(sqlite3.connect(host.home / "longwire.db")) as database:
        database.executescript(";".join([*statements, "DROP TABLE follow_ups", migrations()[2]]))
    host.json("up")


def edit(table, change):
    edited = f"CAST({change.format('CAST(value AS TEXT)')} AS BLOB)"
    return f"UPDATE shared_rows SET value = {edited} WHERE key GLOB '{table}:*'"


@pytest.mark.parametrize("side", ["laptop", "gpu"])
def test_a_result_reaches_its_parent_once_though_the_disk_fills_and_the_daemon_dies(laptop, gpu, side):
    lead = laptop.start("lead")
    child = Child(gpu, "far").delegate_from(lead, "--host", "gpu")
    with crash_on_a_disk_that_fills_after({"laptop": laptop, "gpu": gpu}[side], has_row("work", "done")):
        child.finish("the result")
    assert "done: far" in lead.wait_to_hear("the result")
    assert [message["kind"] for message in laptop.json("messages")].count("notice") == 1


def test_an_abandoned_child_is_removed_though_the_disk_fills_and_the_daemon_dies(host):
    batch = f"{Child(host, 'good').line(host=None)}\n{Child(host, 'quick').line(host=None, args=['true'])}"
    with crash_on_a_disk_that_fills_after(host, has_row("work", "abandoned")):
        assert host.refusal("delegate", "--batch", "-", input=batch.encode())["code"] == "agent_not_ready"
    becomes(lambda: host.look("list", all=True), [])
    becomes(lambda: sql(host.home, "SELECT key FROM shared_rows WHERE key GLOB 'work:*'"), [])


def test_a_childs_host_heeds_the_end_of_a_job_once_it_lets_the_parents_host_in(laptop, gpu):
    child = Child(gpu, "far").delegate_from(laptop, "--host", "gpu")
    gpu.write_settings('hosts.laptop = "read"')
    laptop.json("job", "fail", "far")
    wait_for_job(gpu, child.job, status="failed")
    assert not sql(gpu.home, has_row("work", "failed"))
    gpu.write_settings("hosts.laptop = 'control'")
    becomes(lambda: sql(gpu.home, has_row("work", "failed")), [(1,)])


def test_what_an_earlier_release_left_undone_is_done_after_an_upgrade(host):
    child = Child(host, "child").delegate_from(host)
    child.finish("the result")
    wait_for_job(host, child.job, status="done")
    assert len(host.json("inbox")) == 1
    for undone in (
        "json_remove({}, '$.notice')",
        "json_set({}, '$.notice', NULL, '$.status', 'running')",
    ):
        upgrade_after(host, edit("job", undone))
        assert ["the result" in message["body"] for message in host.json("inbox")] == [True]
    upgrade_after(host, edit("work", "json_set({}, '$.status', 'abandoned')"))
    becomes(lambda: host.look("list", all=True), [])


def test_a_removal_that_is_repeated_spares_the_worktree_of_a_later_job_of_that_name(host):
    new_repository(host.work, file="text")
    Child(host, "child").delegate_from(host, "--worktree")
    row_of_an_earlier_try = f"""
        INSERT INTO shared_rows SELECT 'work:{"0" * 32}', CAST(json_set(
            CAST(value AS TEXT), '$.id', '{"0" * 32}', '$.child', '{"1" * 32}',
            '$.status', 'abandoned', '$.created_at', json_extract(CAST(value AS TEXT), '$.created_at') - 1000
        ) AS BLOB) FROM shared_rows WHERE key GLOB 'work:*'
    """
    upgrade_after(host, row_of_an_earlier_try)
    becomes(lambda: sql(host.home, "SELECT count(*) FROM shared_rows WHERE key GLOB 'work:*'"), [(1,)])
    assert git(host.work, "branch", "--list", "longwire/child")
    assert (host.work / ".longwire/worktrees/child/file").exists()
