import os
import pty
import re
from contextlib import closing, contextmanager
from datetime import UTC, datetime

import pytest

from host_agent.base.clock import now, rfc3339
from host_agent.features.routines.schedule import Schedule
from shared.errors import LongwireError
from tests.support.direct import ask, begin, sql
from tests.support.disks import crash_on_a_disk_that_fills_after
from tests.support.mcp_client import serving
from tests.support.servers import wait_until

DAY = 86400


def routine(host, name):
    return ask(host, "routine_list", name=name)[0]


def approve(host, name):
    return host.json("routine", "approve", name, "--digest", routine(host, name)["digest"])


def proposals_in_recap(host):
    return re.findall(r"proposed the routine (\w+)", str(ask(host, "recap", since=DAY)["needs_you"]))


def finished_run(host, name):
    return wait_until(
        lambda: next((run for run in routine(host, name)["runs"][-1:] if run["state"] == "exited"), None),
        f"{name} to end",
    )


def hold_login_shell(host):
    """A launch asks it for its environment, and then waits until the file returned is deleted."""
    hold = host.folder / "hold"
    (host.folder / ".profile").write_text(f"touch {hold}; while [ -e {hold} ]; do sleep 0.1; done")
    return hold


@contextmanager
def days_later(host, days):
    """A daemon that starts that much later, and is killed in the end."""
    host.restart_with_clock(days * DAY)
    yield
    host.kill_daemon()


async def test_a_command_runs_on_another_host_only_as_a_person_approved_it(laptop, gpu):
    laptop.write_settings(f'notify_command = "cat >> {laptop.folder}/told"')
    lead = laptop.start("lead")
    async with serving(laptop, env=lead.identity) as tools:

        def propose(script):
            command = ["sh", "-c", script]
            return tools.json("routine_propose", name="build", host="gpu", cwd="work", command=command)

        first = await propose("echo harmless")
        told = laptop.folder / "told"
        wait_until(lambda: told.exists() and "routine approve build" in told.read_text(), "notify_command")
        assert "routine approve build" in str(gpu.json("status"))
        assert (await tools.refusal("routine_run", name="build"))["code"] == "not_approved"
        digest = ("routine", "approve", "build", "--digest", first["digest"])
        assert lead.refusal(*digest)["code"] == "not_allowed"
        assert laptop.json(*digest)["state"] == "approved"
        assert "routine run build" in lead.wait_to_hear("build, which you proposed, has been approved")
        assert (await propose("echo harmless"))["state"] == "approved"

        again = await propose("echo again")
        assert lead.refusal("routine", "decline", "build")["code"] == "not_allowed"
        ask(laptop, "routine_decline", name="build", digest=again["digest"])
        lead.wait_to_hear("build, which you proposed, has been declined")
        assert (await propose("echo again"))["state"] == "declined"
        assert proposals_in_recap(laptop) == []
        assert (await propose("echo built in $PWD; exit 3"))["state"] == "proposed"
        assert proposals_in_recap(laptop) == proposals_in_recap(gpu) == ["build"]
        assert laptop.refusal(*digest)["code"] == "routine_changed"
        assert (await tools.refusal("routine_run", name="build"))["code"] == "not_approved"
        keyboard, terminal = pty.openpty()
        with laptop.spawn("routine", "approve", "build", stdin=terminal) as asking:
            os.write(keyboard, b"y\n")
            assert "| sh -c 'echo built in $PWD; exit 3'" in asking.communicate()[1].decode()
        os.close(keyboard), os.close(terminal)
        await tools.json("routine_run", name="build")
        assert [each["state"] for each in await tools.json("routine_list", all=True)] == ["approved"]
    run = finished_run(laptop, "build")
    assert run["exit_code"] == 3
    assert f"{run['time']}  exited with 3" in laptop.run("routine", "list", "build").stdout.decode()
    assert f"built in {gpu.work}" in laptop.json("read", run["terminal"])["text"].replace("\n", "")

    gpu.write_settings('[hosts]\nlaptop = "read"')
    assert laptop.refusal("routine", "run", "build")["code"] == "not_allowed"
    assert gpu.refusal("routine", "run", "build")["code"] == "not_approved"
    assert routine(gpu, "build")["state"] == "paused"
    gpu.json("routine", "delete", "build")
    assert laptop.json("routine", "list") == proposals_in_recap(laptop) == []


def test_what_a_sleep_missed_runs_once_and_a_crash_repeats_nothing(host):
    agent = host.start("lead")
    # Half a day from now, so that no time falls due by itself during the test.
    daily = ("--cron", f"0 {(datetime.now(UTC).hour + 12) % 24} * * *", "--zone", "UTC")
    agent.json("routine", "propose", "standup", *daily, "--prompt", "Report progress")
    for name in ("count", "unapproved", "paused"):
        agent.json("routine", "propose", name, *daily, "--", "sh", "-c", f"echo {name} >> runs")
    agent.json("routine", "propose", "broken", *daily, "--", "no-such-program")
    agent.json("routine", "propose", "endless", *daily, "--", "cat")
    for each in host.json("routine", "list"):
        if each["name"] != "unapproved":
            ask(host, "routine_approve", name=each["name"], digest=each["digest"])
    assert proposals_in_recap(host) == ["unapproved"]
    host.json("routine", "run", "endless")
    host.json("routine", "pause", "paused")
    assert agent.refusal("routine", "run", "count")["code"] == "not_allowed"
    host.kill_daemon()
    with days_later(host, 5):
        finished_run(host, "count")
        assert "The approved routine standup" in agent.wait_to_hear("Report progress")
        wait_until(lambda: routine(host, "endless")["skipped"], "a skipped time")
        wait_until(lambda: "broken didn't run" in str(ask(host, "status")), "news of the failure")
    with days_later(host, 5):
        found = {each["name"]: each for each in host.json("routine", "list")}
        host.json("routine", "delete", "broken")  # so that only `count` launches anything below
    runs = {name: [run["state"] for run in each["runs"]] for name, each in found.items() if each["runs"]}
    assert runs == {"standup": ["sent"], "count": ["exited"], "broken": ["failed"], "endless": ["running"]}
    assert found["endless"]["skipped"] == 1
    assert agent.heard.count("standup, which you proposed, has been approved") == 1
    assert ((host.work / "runs").read_text(), agent.heard.count("Report progress")) == ("count\n", 1)

    hold = hold_login_shell(host)
    with days_later(host, 6):
        wait_until(hold.exists, "the launch to begin")
    (host.folder / ".profile").unlink()
    hold.unlink()
    with days_later(host, 6):
        assert [run["state"] for run in routine(host, "count")["runs"]] == ["exited", "interrupted"]
    assert (host.work / "runs").read_text() == "count\n"

    # The clock was wrong all along.
    host.json("up")
    tomorrow = rfc3339(now() + DAY * 1000)
    wait_until(lambda: routine(host, "count")["due_at"] < tomorrow, "the schedule to come back")


def test_a_pause_stops_a_launch_under_way_and_an_agent_cannot_loop_through_a_prompt(host):
    host.write_settings("[runaway]\nmax_steps = 2")
    agent = host.start("lead")
    host.json("routine", "propose", "touch", "--", "touch", "ran")
    agent.json("routine", "propose", "again", "--prompt", "Run me again")
    for name in ("touch", "again"):
        ask(host, "routine_approve", name=name, digest=routine(host, name)["digest"])

    hold = hold_login_shell(host)
    with closing(begin(host, "routine_run", name="touch")) as running:
        wait_until(hold.exists, "the launch to begin")
        ask(host, "routine_pause", name="touch")
        hold.unlink()
        with pytest.raises(LongwireError, match="lost its approval"):
            running.answer()

    token = agent.token

    def run_again():
        id = ask(host, "routine_run", name="again", as_agent=token)["runs"][-1]["message"]
        return wait_until(
            lambda: (
                (
                    (each := ask(host, "message", id=id))["status"] == "delivered"
                    or each["waiting_for"] == "loop_guard"
                )
                and each["status"]
            ),
            "the prompt to be delivered or held",
        )

    assert "collected" in (run_again() for _ in range(4))
    assert not (host.work / "ran").exists()


def test_bad_input_leaves_a_routine_as_it_was_and_a_restore_brings_back_no_approval(host):
    other = host.start("other")
    host.json("routine", "propose", "serve", "--", "cat")
    approve(host, "serve")
    host.json("routine", "run", "serve")
    before = host.json("routine", "list")
    for code, *words in [
        ("invalid_schedule", "propose", "serve", "--cron", "61 * * * *", "--zone", "UTC", "--", "true"),
        ("invalid_schedule", "propose", "serve", "--cron", "@daily", "--zone", "../x", "--", "true"),
        ("too_large", "propose", "serve", "--", "x" * 9000),
        ("invalid_name", "propose", "My Job", "--", "true"),
        ("usage", "propose", "serve"),
        ("declined", "approve", "serve"),
        ("already_running", "run", "serve"),
        ("unknown_item", "run", "sevre"),
    ]:
        assert host.refusal("routine", *words, exit=64 if code == "usage" else 1)["code"] == code, words
    assert other.refusal("routine", "propose", "serve", "--", "true")["code"] == "not_allowed"
    assert host.json("routine", "list") == before

    host.json("backup", backup := host.folder / "backup")
    host.json("routine", "delete", "serve")
    host.json("restore", backup, "--set-aside")
    assert host.refusal("routine", "run", "serve")["code"] == "not_approved"


@pytest.mark.parametrize(
    ("cron", "after", "due"),
    [
        ("0 9 * * *", "2027-03-13T09:00-05:00", "2027-03-14T09:00-04:00"),
        ("30 2 * * *", "2027-03-14T00:00-05:00", "2027-03-14T03:00-04:00"),  # there is no 2:30
        ("30 1 * * *", "2027-11-07T01:30-04:00", "2027-11-08T01:30-05:00"),  # there are two 1:30s
        ("30 1 * * *", "2027-11-07T01:10-05:00", "2027-11-08T01:30-05:00"),
        ("30 * * * *", "2027-11-07T01:30-04:00", "2027-11-07T01:30-05:00"),
    ],
)
def test_a_schedule_follows_daylight_saving(cron, after, due):
    after, due = (int(datetime.fromisoformat(each).timestamp() * 1000) for each in (after, due))
    assert Schedule(cron, "America/New_York").next_after(after) == due


def test_words_that_only_a_shell_would_run_as_written_are_refused(host):
    host.json("up")
    for words in (
        ["echo built\nfalse"],
        ["echo", "built", "&&", "false"],
        ["echo", "built", "|", "false"],
        ["sh", "-c", "cd build\r\ntrue"],
    ):
        with pytest.raises(LongwireError) as refusal:
            ask(host, "routine_propose", name="build", command=words)
        assert refusal.value.code == "usage"
    host.json("routine", "propose", "build", "--", "bash", "-eo", "pipefail", "-c", "false | cat\ntouch ran")
    approve(host, "build")
    host.json("routine", "run", "build")
    assert (finished_run(host, "build")["exit_code"], (host.work / "ran").exists()) == (1, False)


def test_a_full_disk_loses_neither_the_request_to_approve_nor_the_decision_nor_a_runs_outcome(host):
    def disk_that_fills_once_it_has(text):
        query = (
            f"SELECT 1 FROM shared_rows WHERE key LIKE 'routine:%' AND CAST(value AS TEXT) LIKE '%{text}%'"
        )
        return crash_on_a_disk_that_fills_after(host, query)

    agent = host.start("lead")
    with disk_that_fills_once_it_has("build"):
        ask(host, "routine_propose", name="build", command=["touch", "ran"], as_agent=agent.token)
    assert proposals_in_recap(host) == ["build"]
    with disk_that_fills_once_it_has('"approved"'):
        approve(host, "build")
    agent.wait_to_hear("build, which you proposed, has been approved")
    with disk_that_fills_once_it_has("starting"):
        assert host.refusal("routine", "run", "build")["code"] == "storage_failed"
    wait_until(
        lambda: [run["state"] for run in routine(host, "build")["runs"]] == ["interrupted"], "its outcome"
    )
    assert agent.heard.count("which you proposed") == 1


def test_a_proposal_by_an_agent_that_may_send_no_more_is_announced_and_not_retried(host):
    host.write_settings("[limits]\ndaily_messages = 1")
    lead = host.start("lead")
    lead.json("notify", "The one for today.")
    lead.json("routine", "propose", "nightly", "--prompt", "Report.")
    assert "routine_proposed" in [news["code"] for news in host.look("status")["news"]]
    assert ("ask_about_routine",) not in sql(host.home, "SELECT name FROM follow_ups")
