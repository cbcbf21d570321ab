import asyncio
import contextvars
import sqlite3
from contextlib import closing, contextmanager

import pytest

from host_agent.store import retries
from host_agent.store.database import Database, StorageFailed
from host_agent.store.events import Event, EventLog
from host_agent.store.follow_ups import FollowUp, FollowUps, add_for_next_start
from host_agent.upkeep.recovery.salvage import copy_rows
from shared.errors import LongwireError

COUNT = FollowUp("count", str, "count something")
OTHER = FollowUp("other", str, "do something else")


class Happened(Event, frozen=True):
    name: str


class Disk(Database):
    """It counts commits, and refuses them while it is full."""

    commits, refused, is_full = 0, 0, False

    def execute(self, sql, *values):
        if sql == "COMMIT":
            if self.is_full:
                self.refused += 1
                raise sqlite3.OperationalError("database or disk is full")
            self.commits += 1
        return super().execute(sql, *values)


class Host:
    def __init__(self, database):
        self.database = database
        self.events = EventLog(database)
        self.follow_ups = FollowUps(database, self.events)
        self.refusals = 0

    def add(self, follow_up, *payloads):
        with self.database.transaction():
            for payload in payloads:
                self.follow_ups.add(follow_up, payload)

    def count(self, name):
        self.database.put(name, self.counted(name) + 1)
        if self.refusals:
            self.refusals -= 1
            raise LongwireError("busy", "It is busy.")

    def counted(self, name):
        return self.database.get(name, int) or 0

    def waiting(self):
        query = "SELECT name, payload FROM follow_ups WHERE name IN ('count', 'other')"
        return self.database.execute(query).fetchall()


@pytest.fixture
async def host(tmp_path, monkeypatch):
    monkeypatch.setattr(retries, "pauses", lambda: iter(lambda: 0.001, None))
    monkeypatch.setattr(retries, "_DISK_PAUSE", (0.001, 0.001))
    with closing(Disk(str(tmp_path / "db"))) as database:
        yield (host := Host(database))
        await host.follow_ups.close()


async def until(condition):
    async with asyncio.timeout(10):
        while not condition():
            await asyncio.sleep(0.001)


@contextmanager
def full(disk):
    disk.is_full = True
    yield
    disk.is_full = False


async def test_a_follow_up_takes_effect_once_in_the_commit_of_its_cause(host):
    host.follow_ups.handle(COUNT, host.count)
    host.follow_ups.after(Happened, COUNT, lambda event: event.name, when=lambda event: event.name != "no")
    with host.database.transaction():
        for name in ("a", "a", "no", "b"):
            host.events.publish(Happened(name))
    assert [host.counted(name) for name in ("a", "b", "no")] == [1, 1, 0]
    assert (host.database.commits, host.waiting()) == (1, [])


async def test_a_cause_that_does_not_commit_has_no_follow_up(host):
    host.follow_ups.handle(COUNT, host.count)
    host.follow_ups.handle_async(OTHER, pytest.fail)
    host.follow_ups.start()
    for follow_up in (COUNT, OTHER):
        with full(host.database), pytest.raises(StorageFailed):
            host.add(follow_up, "a")
    host.database.put("later", 1)
    await host.follow_ups.until_tried(OTHER, "a")
    assert (host.counted("a"), host.waiting()) == (0, [])


async def test_mistakes_in_using_the_queue_are_refused(host):
    host.follow_ups.handle(COUNT, host.count)
    with pytest.raises(RuntimeError, match="transaction"):
        host.follow_ups.add(COUNT, "a")
    with pytest.raises(LookupError, match="no handler"):
        host.add(OTHER, "a")
    with pytest.raises(LookupError, match="two handlers"):
        host.follow_ups.handle(COUNT, host.count)


async def test_follow_ups_that_cause_each_other_without_end_do_not_hang_the_daemon(host, monkeypatch):
    monkeypatch.setattr("host_agent.store.database._MOST_STEPS", 10)
    host.follow_ups.handle(COUNT, lambda name: host.follow_ups.add(COUNT, name))
    with pytest.raises(RuntimeError, match="without end"):
        host.add(COUNT, "a")


async def test_a_handler_that_fails_is_undone_and_tried_again_and_its_cause_stands(host):
    host.follow_ups.handle(COUNT, host.count)
    host.follow_ups.start()
    host.refusals = 3
    with host.database.transaction():
        host.database.put("cause", 1)
        host.follow_ups.add(COUNT, "a")
    assert (host.counted("cause"), host.counted("a")) == (1, 0)
    await until(lambda: not host.waiting())
    assert (host.refusals, host.counted("a")) == (0, 1)


@pytest.mark.parametrize("is_salvaged", [False, True])
async def test_the_next_daemon_runs_what_was_left(host, tmp_path, is_salvaged):
    host.follow_ups.handle_async(COUNT, pytest.fail)
    host.add(COUNT, "a", "a")
    with closing(Database(str(tmp_path / "new") if is_salvaged else host.database.path)) as database:
        assert not is_salvaged or copy_rows(host.database.path, database, {})
        later = Host(database)
        later.follow_ups.handle(COUNT, later.count)
        later.follow_ups.start()
        assert (later.counted("a"), later.waiting()) == (1, [])


async def test_slow_work_holds_up_no_other_and_runs_again_if_it_was_added_meanwhile(host):
    began, go_on = [], asyncio.Event()

    async def work(name):
        began.append(name)
        if name == "slow":
            await go_on.wait()

    host.follow_ups.handle_async(COUNT, work)
    host.follow_ups.start()
    host.add(COUNT, "slow", "slow", "quick")
    await host.follow_ups.until_tried(COUNT, "quick")
    host.add(COUNT, "slow")
    assert (began, host.waiting()) == (["slow", "quick"], [("count", '"slow"')])
    go_on.set()
    await host.follow_ups.until_tried(COUNT, "slow")
    assert (began, host.waiting()) == (["slow", "quick", "slow"], [])


async def test_work_that_awaits_something_cancelled_is_tried_again(host):
    (cancelled := asyncio.Future()).cancel()
    waits = [cancelled, asyncio.sleep(0)]
    host.follow_ups.handle_async(COUNT, lambda _: waits.pop(0))
    host.follow_ups.start()
    host.add(COUNT, "a")
    await until(lambda: not host.waiting())
    assert waits == []


async def test_work_does_not_inherit_the_context_of_its_cause(host):
    caller, seen = contextvars.ContextVar("caller", default=None), []

    async def work(_):
        seen.append(caller.get())

    host.follow_ups.handle_async(COUNT, work)
    host.follow_ups.start()
    caller.set("an agent")
    host.add(COUNT, "a")
    await host.follow_ups.until_tried(COUNT, "a")
    assert seen == [None]


async def test_a_delayed_follow_up_waits(host):
    host.follow_ups.handle(COUNT, host.count, delay=0.05)
    host.follow_ups.start()
    began = asyncio.get_running_loop().time()
    host.add(COUNT, "a")
    await until(lambda: host.counted("a"))
    assert asyncio.get_running_loop().time() - began > 0.04


async def test_the_person_hears_of_one_that_keeps_failing_and_the_rest_go_on(host, monkeypatch):
    monkeypatch.setattr(retries, "_PATIENCE", 0.01)
    host.follow_ups.handle(COUNT, host.count)
    host.follow_ups.handle(OTHER, lambda name: host.database.put(name, 1))
    host.follow_ups.start()
    host.refusals = 10**9
    host.add(COUNT, "a")
    host.add(OTHER, "b")
    await until(host.events.news)
    complaint = "This host keeps failing to count something, and goes on trying. It is busy."
    assert [news.text for news in host.events.news()] == host.follow_ups.complaints() == [complaint]
    assert host.counted("b") == 1
    host.refusals = 0
    await until(lambda: not host.follow_ups.complaints())
    assert host.counted("a") == 1


async def test_what_was_seen_while_the_disk_was_full_is_written_once_there_is_room(host):
    host.follow_ups.start()
    with full(host.database):
        for _ in range(3):
            host.follow_ups.write_from_memory("a count", host.count, "a")
        with pytest.raises(StorageFailed), host.database.transaction():
            host.follow_ups.write_from_memory("a count", host.count, "b")
        await asyncio.sleep(0.01)
    await until(lambda: host.counted("a") and host.counted("b"))
    assert (host.counted("a"), host.counted("b")) == (1, 1)


async def test_finished_work_is_not_repeated_while_the_disk_refuses_to_forget_it(host):
    ran = []

    async def work(name):
        ran.append(name)

    host.follow_ups.handle_async(COUNT, work)
    host.follow_ups.start()
    host.add(COUNT, "a")
    with full(host.database):
        await until(lambda: host.database.refused > 3)
    await until(lambda: not host.waiting())
    assert ran == ["a"]

    host.add(COUNT, "b")
    with full(host.database):
        await host.follow_ups.until_tried(COUNT, "b")
    host.add(COUNT, "b")  # a new cause, before the first is forgotten
    await until(lambda: not host.waiting())
    assert ran == ["a", "b", "b"]


@pytest.mark.parametrize("is_full", [False, True])
async def test_all_that_was_left_takes_one_commit_or_waits_for_room(host, is_full):
    names = [f"agent {number}" for number in range(50)]
    with host.database.transaction():
        for name in names:
            add_for_next_start(host.database, COUNT, name)
    host.follow_ups.handle(COUNT, host.count)
    before, host.database.is_full = host.database.commits, is_full
    host.follow_ups.start()
    assert (host.database.commits - before, len(host.waiting())) == ((0, 50) if is_full else (1, 0))
    host.database.is_full = False
    await until(lambda: not host.waiting())
    assert {host.counted(name) for name in names} == {1}
