import os
import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from host_agent.base.clock import now
from host_agent.base.home import Home
from host_agent.features.stored_rows import ROW_SHAPES
from host_agent.store.damage import Damaged, inspect
from host_agent.store.database import Database
from host_agent.store.replays import ReplayHorizon
from host_agent.upkeep.recovery import repair
from shared import limits
from shared.errors import LongwireError, ReportedError
from tests.support.direct import ask, sql
from tests.support.disks import no_file_beyond
from tests.support.servers import wait_until

PAGE = 4096


def overwrite(path, offset, size):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(random.Random(offset).randbytes(size))


def spoil_page_of_messages(path):
    data = Path(path).read_bytes()
    with closing(sqlite3.connect(path)) as database:
        (id,) = database.execute("SELECT id FROM messages WHERE number = 150").fetchone()
    overwrite(path, data.index(f"{id}here/".encode()) // PAGE * PAGE, PAGE)


FAULTS = {
    "garbage header": (lambda path: overwrite(path, 0, 100), range(300, 301)),
    "garbage first page": (lambda path: overwrite(path, 0, PAGE), range(1)),
    "truncated": (lambda path: os.truncate(path, os.path.getsize(path) * 2 // 3 + 7), range(100, 300)),
    "empty": (lambda path: os.truncate(path, 0), range(1)),
    "bad page": (spoil_page_of_messages, range(280, 300)),
    "missing": (os.unlink, range(1)),
}


def damage_in(home):
    with pytest.raises(Damaged) as found:
        repair.check(home)
    return found.value


@pytest.fixture
def home(lived_in, tmp_path):
    return Home(str(shutil.copytree(lived_in.home, tmp_path / "home")))


@pytest.mark.parametrize("fault", FAULTS)
def test_a_damaged_file_is_kept_as_it_was_and_what_can_be_read_is_saved(home, fault):
    spoil, saved = FAULTS[fault]
    spoil(home.database)
    before = [path.read_bytes() for path in Path(home.root).glob("longwire.db")]
    keys = Path(home.keys).read_bytes()

    repair.repair(home, damage_in(home), ROW_SHAPES, salvage=True)

    repair.check(home)
    (folder,), (report,) = Path(home.set_aside).iterdir(), repair.reports(home)
    assert [path.read_bytes() for path in folder.glob("longwire.db")] == before
    assert str(folder) in report.text and Path(home.keys).read_bytes() == keys
    with closing(Database(home.database)) as database:
        assert database.value("SELECT count(*) FROM messages") in saved
        assert database.value("SELECT count(*) FROM agents") == 1


def test_random_damage_never_keeps_a_repair_from_finishing(home):
    original, chance = Path(home.database).read_bytes(), random.Random(1)
    for _ in range(15):
        Path(home.database).write_bytes(original)
        for _ in range(8):
            overwrite(home.database, chance.randrange(len(original)), chance.choice([1, 40, PAGE]))
        repair.repair(home, Damaged(home.database, "a test"), ROW_SHAPES, salvage=True)
        inspect(home.database, 60)
        shutil.rmtree(home.set_aside)


def test_a_locked_file_is_not_damage(home):
    with closing(sqlite3.connect(home.database, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        repair.check(home)
        with closing(Database(home.database)) as database:
            database.execute("PRAGMA busy_timeout = 0")
            with pytest.raises(ReportedError, match="Close the other program"):
                database.put("key", 1)
            other.execute("ROLLBACK")
            database.put("key", 1)


def test_a_bad_page_is_noticed_by_the_query_that_meets_it_and_nothing_is_written_after(home):
    spoil_page_of_messages(home.database)
    with closing(Database(home.database)) as database:
        heard = []
        database.on_damage(heard.append)
        rows = database.execute("SELECT record FROM messages")
        with pytest.raises(Damaged):
            list(rows)
        with pytest.raises(Damaged):
            database.put("key", 1)
    assert len(heard) == 1


def test_without_its_spare_roster_a_host_gives_up_its_keys(home):
    os.unlink(home.spare_account)
    os.truncate(home.database, 0)
    repair.repair(home, damage_in(home), ROW_SHAPES, salvage=True)
    assert not os.path.exists(home.keys) and list(Path(home.set_aside).glob("*/keys.json"))
    assert "`longwire enroll` here" in repair.reports(home)[0].text


def test_a_disk_that_keeps_failing_is_not_filled_with_copies(home):
    for _ in range(limits.DAMAGED_COPIES):
        repair.repair(home, Damaged(home.database, "a test"), ROW_SHAPES, salvage=False)
    with pytest.raises(LongwireError, match="Check the disk"):
        repair.repair(home, Damaged(home.database, "a test"), ROW_SHAPES, salvage=False)


def test_a_row_that_does_not_decode_is_found_while_running_and_reported_until_dealt_with(used_host):
    host = used_host
    host.write_settings(f"notify_command = 'echo $LONGWIRE_EVENT >> {host.folder}/told'")
    host.json("up")
    sql(host.home, "UPDATE messages SET record = CAST('{\"id\": 7' AS BLOB) WHERE number = 150")

    assert host.refusal("messages", "--last", 1000)["code"] == "storage_damaged"

    wait_until((host.folder / "told").exists, "the daemon to come back by itself and tell the person")
    assert len(host.json("messages", "--last", 1000, "--status", "unconfirmed")) == 299
    (folder,) = (host.home / "set-aside").iterdir()
    for _ in range(2):
        assert [str(folder) in news["text"] for news in host.json("status")["news"]] == [True]
    shutil.rmtree(folder)
    assert host.json("status")["news"] == []


def test_a_backup_that_could_not_be_restored_is_never_written(used_host):
    sql(used_host.home, "UPDATE events SET data = CAST('{' AS BLOB) WHERE number = 9")
    assert used_host.refusal("backup", "file")["code"] == "storage_damaged"
    assert os.listdir(used_host.work) == []
    used_host.json("backup", "file")


def test_a_full_disk_leaves_a_damaged_home_as_it_was(home):
    spoil_page_of_messages(home.database)
    before, damage = Path(home.database).read_bytes(), damage_in(home)
    with no_file_beyond(len(before) // 2), pytest.raises(ReportedError, match="Free some disk space"):
        repair.repair(home, damage, ROW_SHAPES, salvage=True)
    assert Path(home.database).read_bytes() == before and not repair.reports(home)


def test_an_agent_row_that_does_not_decode_is_found_at_the_start(used_host):
    sql(used_host.home, "UPDATE agents SET record = CAST('[]' AS BLOB)")
    assert [news["code"] for news in used_host.json("up")["news"]] == ["storage_damaged"]
    assert used_host.agent("ide")["kind"] == "external"


def test_a_host_that_loses_its_database_keeps_its_agents_and_revocations(laptop, gpu, served_relay, new_host):
    worker = gpu.start("worker")
    typed = laptop.json("send", "worker", "first", "--wait")
    stolen = new_host("stolen").enroll(laptop.invite())
    stolen.json("down")
    served_relay.stop()
    gpu.wait_for_relay("disconnected")
    assert not gpu.json("revoke", "stolen", "--yes")["recorded"]  # only this host's disk knows of it

    for path in gpu.home.glob("longwire.db*"):
        path.unlink()
    write = gpu.run("task", "create", "anything")  # unless one of the daemon's own comes first
    assert write.returncode == 0 or b"[storage_damaged]" in write.stderr, write

    assert [news["code"] for news in gpu.json("up")["news"]] == ["storage_damaged"]
    assert {host["name"]: host["state"] for host in ask(gpu, "hosts")}["stolen"] == "revoked"
    served_relay.start()
    assert laptop.json("send", "worker", "second", "--wait")["status"] == "delivered"
    worker.wait_to_hear("second")
    assert laptop.message(typed)["status"] == "delivered"
    assert ["first" in prompt for prompt in worker.prompts] == [True, False]


def test_a_call_from_before_a_repair_does_not_run_again(home):
    placed = now()
    repair.repair(home, Damaged(home.database, "a test"), ROW_SHAPES, salvage=False)
    with closing(Database(home.database)) as database:
        calls = ReplayHorizon(database, "calls")
        assert not calls.is_fresh(placed + limits.CALL_TTL) and calls.is_fresh(now() + 1 + limits.CALL_TTL)
