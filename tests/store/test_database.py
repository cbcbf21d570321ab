import sqlite3
from contextlib import closing, suppress

import pytest

from host_agent.base.clock import now
from host_agent.store import schema
from host_agent.store.database import Database, StorageFailed
from host_agent.store.events import EventLog, News
from host_agent.store.replays import ReplayHorizon
from shared import limits
from shared.errors import LongwireError
from tests.support.disks import no_file_beyond


@pytest.fixture
def database(tmp_path):
    with closing(Database(str(tmp_path / "db"))) as opened:
        yield opened


def test_an_event_is_heard_only_once_its_change_is_committed(database):
    events, heard = EventLog(database), []
    events.listen(News, lambda news: heard.append(news.code))
    with pytest.raises(ZeroDivisionError), database.transaction():
        database.put("key", 1)
        events.publish(News("undone", "", 0))
        raise ZeroDivisionError
    with database.transaction():
        events.publish(News("done", "", 0))
        assert heard == []
    assert (heard, database.get("key", int), database.value("SELECT count(*) FROM events")) == (
        ["done"],
        None,
        1,
    )


def test_a_listener_can_read_and_cannot_write(database, caplog):
    events, read = EventLog(database), []
    events.listen(News, lambda _: read.append(database.get("key", int)))
    events.listen(News, lambda _: database.put("key", 2))
    events.listen(News, lambda _: database.execute("DELETE FROM meta"))
    database.put("key", 1)
    events.announce("code", "text")
    assert (read, database.get("key", int)) == ([1], 1)
    assert caplog.text.count("RuntimeError: A listener may not write") == 2


def test_a_failed_transaction_undoes_nothing_that_came_before_it(database):
    undone = []
    database.on_rollback(lambda: undone.append("a change that was in no transaction"))
    with pytest.raises(ZeroDivisionError), database.transaction():
        raise ZeroDivisionError
    assert undone == []


def test_an_inner_transaction_that_fails_is_undone_alone(database):
    seen = []
    with database.transaction():
        database.put("outer", 1)
        database.after_commit(lambda: seen.append("outer committed"))
        database.on_rollback(lambda: seen.append("outer undone"))
        with pytest.raises(ZeroDivisionError), database.transaction():
            database.put("inner", 1)
            database.after_commit(lambda: seen.append("inner committed"))
            database.on_rollback(lambda: seen.append("inner undone"))
            raise ZeroDivisionError
    assert seen == ["inner undone", "outer committed"]
    assert (database.get("outer", int), database.get("inner", int)) == (1, None)


def test_a_full_disk_is_a_clear_error_and_the_database_goes_on(database):
    database.execute(f"PRAGMA max_page_count = {database.value('PRAGMA page_count')}")
    with pytest.raises(StorageFailed, match="Free some disk space"), suppress(LongwireError):
        database.put("large", "x" * 100_000)
    database.put("small", 1)
    assert database.get("small", int) == 1


def test_a_newer_releases_database_is_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "db")) as newer:
        newer.execute("PRAGMA user_version = 999")
    before = (tmp_path / "db").read_bytes()
    with pytest.raises(LongwireError, match="Upgrade"):
        Database(str(tmp_path / "db"))
    assert (tmp_path / "db").read_bytes() == before


def test_an_upgrade_takes_all_its_migrations_or_none(database, monkeypatch):
    released = schema.migrations()
    database.put("kept", 1)
    database.close()

    def open_with(*more):
        monkeypatch.setattr(schema, "migrations", lambda: [*released, *more])
        return closing(Database(database.path))

    first, second = "CREATE TABLE later (x); -- a comment", "INSERT INTO later VALUES (7);"
    with pytest.raises(LongwireError, match="nowhere"):
        open_with(first, "DROP TABLE nowhere;")
    with open_with() as unchanged:
        assert "later" not in unchanged.tables()
    for _ in range(2):
        with open_with(first, second) as upgraded:
            assert (upgraded.get("kept", int), upgraded.value("SELECT sum(x) FROM later")) == (1, 7)


def test_what_was_pruned_while_the_clock_ran_ahead_stays_refused(database):
    pruned = now() + limits.HOUR
    ReplayHorizon(database, "messages").forget_up_to(pruned)
    horizon = ReplayHorizon(database, "messages")
    assert (horizon.is_fresh(pruned), horizon.is_fresh(pruned + 1)) == (False, True)


def test_a_horizon_that_a_failed_commit_undid_is_stored_by_the_next(database):
    horizon, pruned = ReplayHorizon(database, "messages"), now() + limits.HOUR
    with pytest.raises(ZeroDivisionError), database.transaction():
        horizon.forget_up_to(pruned)
        raise ZeroDivisionError
    horizon.forget_up_to(pruned)
    assert not ReplayHorizon(database, "messages").is_fresh(pruned)


def test_a_deadline_holds_with_five_minutes_of_grace(database):
    horizon = ReplayHorizon(database, "calls")
    assert (horizon.is_fresh(now() - 4 * limits.MINUTE), horizon.is_fresh(now() - 6 * limits.MINUTE)) == (
        True,
        False,
    )


def test_a_shrink_that_has_room_only_for_its_commit_says_that_the_disk_is_full(database):
    database.put("large", "x" * 2 * limits.MIB)
    database.put("small", "x" * 20_000)
    database.put("last", "x" * 20_000)
    database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
    database.forget("small")
    with no_file_beyond(limits.MIB), pytest.raises(StorageFailed, match="Free some disk space"):
        database.shrink()
    assert database.get("last", str) == "x" * 20_000
