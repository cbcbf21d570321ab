import json
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from host_agent.base.home import Home
from host_agent.features.backup.restore import restore
from shared.errors import LongwireError
from tests.support.direct import ask, sql
from tests.support.servers import RedisServer, Relay

MANIFEST = "longwire-backup.json"


def send(host, target, text, **args):
    return ask(host, "send", target=target, body=text.encode(), **args)


def test_a_restored_host_types_nothing_twice_and_never_says_not_delivered(tmp_path, new_host):
    with RedisServer(tmp_path) as redis, Relay(tmp_path, redis.url) as relay:
        laptop = new_host("laptop").enroll(relay.quick_invite())
        gpu = new_host("gpu").enroll(laptop.invite())
        laptop.peer, gpu.peer, backup = gpu, laptop, tmp_path / "gpu.backup"
        reviewer = laptop.start("reviewer")
        worker = gpu.start("worker").report("working")

        # In the backup, two messages wait at the gate, and two have never left.
        waiting = send(laptop, "worker", "<remote>", until="collected")
        local = send(gpu, "worker", "<local>")
        relay.stop()
        gpu.wait_for_relay("disconnected")
        unsent, cancelled = send(gpu, "reviewer", "<unsent>"), send(gpu, "reviewer", "<cancelled>")
        gpu.write_settings("limits.waiting_messages = 2")  # which bounds the outbox too
        assert gpu.refusal("send", "reviewer", "one too many")["code"] == "mailbox_full"
        gpu.write_settings("")
        gpu.json("backup", backup)

        assert ask(gpu, "cancel", id=cancelled["id"])["status"] == "not_delivered"
        worker.report("idle")
        relay.start()
        for host, message in ((laptop, waiting), (gpu, local), (gpu, unsent)):
            host.wait_for(message, status="delivered")
        newcomer = gpu.start("newcomer")
        laptop.agent("newcomer")

        # One more is typed, and then both Redis and its sender forget that it was.
        gpu.json("down")
        replayed = send(laptop, "worker", "<replayed>", until="queued")
        laptop.json("down")
        redis.stop()
        shutil.copytree(redis.data, tmp_path / "old-redis")
        redis.start()
        gpu.json("up")
        worker.wait_to_hear("<replayed>")
        assert gpu.refusal("restore", backup)["code"] == "home_in_use"
        restored = gpu.json("restore", backup, "--set-aside")
        redis.stop()
        shutil.rmtree(redis.data)
        shutil.copytree(tmp_path / "old-redis", redis.data)
        redis.start()

        assert (Path(restored["set_aside"]) / "longwire.db").exists()
        gpu.json("up")
        laptop.json("up")
        laptop.wait_for(replayed, status="unconfirmed")
        gpu.wait_for(unsent, status="delivered")  # its receiver's receipt settles it
        assert gpu.refusal("cancel", local["id"])["code"] == "too_late"
        for host, target in ((laptop, "worker"), (laptop, "newcomer"), (gpu, "reviewer")):
            assert send(host, target, "<after>", until="delivered", timeout=60)["status"] == "delivered"
        statuses = [gpu.message(each)["status"] for each in (local, cancelled)]
        assert [*statuses, laptop.message(waiting)["status"]] == ["unconfirmed", "unconfirmed", "delivered"]
        heard = worker.heard + reviewer.heard + newcomer.heard
        counts = [heard.count(f"<{text}>") for text in ("remote", "local", "unsent", "replayed", "cancelled")]
        assert counts == [1, 1, 1, 1, 0]

        # A revocation that only this home knows of outlasts an older backup.
        relay.stop()
        gpu.wait_for_relay("disconnected")
        gpu.json("revoke", "laptop", "--yes")
        gpu.json("restore", backup, "--set-aside")
        assert {host["name"]: host["state"] for host in gpu.json("hosts")}["laptop"] == "revoked"


def test_a_backup_brings_an_account_back_on_a_new_machine(laptop, new_host, tmp_path):
    backup = tmp_path / "backup"
    laptop.write_settings("[hosts]\n'*' = 'read'\n")
    worker = laptop.start("worker")
    for command in ("backup", "restore"):
        assert worker.refusal(command, backup)["code"] == "not_allowed"
    (tmp_path / "thesis").write_text("years of work")
    assert laptop.refusal("backup", tmp_path / "thesis")["code"] == "backup_failed"
    assert laptop.refusal("backup", tmp_path / "nowhere" / "backup")["code"] == "backup_failed"
    laptop.json("backup", backup)
    assert laptop.json("backup", backup)["size"] == backup.stat().st_size
    assert backup.stat().st_mode & 0o777 == 0o600
    laptop.close()

    new = new_host("new")
    assert new.json("restore", backup)["set_aside"] is None
    new.json("up")
    assert new.invite().startswith("lw1_") and new.json("status")["host"] == "laptop"
    assert new.agent("worker")["status"] == "exited"
    assert "'read'" in (new.home / "config.toml").read_text()
    assert {path.stat().st_mode & 0o077 for path in new.home.iterdir()} == {0}


def repacked(changes, compression=zipfile.ZIP_STORED):
    def make(original, path):
        with zipfile.ZipFile(original) as old, zipfile.ZipFile(path, "w", compression) as new:
            for name, content in ({name: old.read(name) for name in old.namelist()} | changes).items():
                if content is not None:
                    new.writestr(name, content)

    return make


def with_database(script):
    def make(original, path):
        with zipfile.ZipFile(original) as old:
            file = Path(old.extract("longwire.db", path.parent))
        with closing(sqlite3.connect(file)) as database:
            database.executescript(script)
        repacked({"longwire.db": file.read_bytes()})(original, path)

    return make


def with_bytes(change):
    return lambda original, path: path.write_bytes(change(original.read_bytes()))


BAD_BACKUPS = {
    "empty": with_bytes(lambda _: b""),
    "cut short": with_bytes(lambda data: data[:-100]),
    "without its start": with_bytes(lambda data: data[100:]),
    "one changed byte": with_bytes(lambda data: data.replace(b"notice 150", b"notice 151")),
    "compressed": repacked({}, zipfile.ZIP_DEFLATED),
    "no keys": repacked({"keys.json": None}),
    "bad keys": repacked({"keys.json": b"{}"}),
    "bad settings": repacked({"config.toml": b"what = "}),
    "no database": repacked({"longwire.db": b"garbage" * 1000}),
    "an empty database": repacked({"longwire.db": b""}),
    "a newer format": repacked({MANIFEST: json.dumps({"version": 2})}),
    "a newer database": with_database("PRAGMA user_version = 999"),
    "a forged roster": with_database("INSERT INTO roster VALUES (0, randomblob(200))"),
    "a roster of text": with_database("INSERT INTO roster VALUES (0, 'text')"),
    "a path for an id": with_database(
        "UPDATE agents SET id = '../x', record = CAST(replace(record, id, '../x') AS BLOB)"
    ),
}


@pytest.mark.parametrize("fault", BAD_BACKUPS)
def test_a_bad_backup_is_refused_before_anything_changes(lived_in, tmp_path, fault):
    home = Path(shutil.copytree(lived_in.home, tmp_path / "home"))
    before = {path: path.is_file() and path.read_bytes() for path in home.rglob("*")}
    BAD_BACKUPS[fault](lived_in.folder / "backup", tmp_path / "bad")
    with pytest.raises(LongwireError) as refusal:
        restore(Home(str(home)), str(tmp_path / "bad"), set_aside=True, take_over=pytest.fail)
    assert refusal.value.code == "invalid_backup"
    assert {path: path.is_file() and path.read_bytes() for path in home.rglob("*")} == before


def test_nothing_but_rows_and_the_known_files_leaves_a_backup(lived_in, tmp_path):
    trigger = "CREATE TRIGGER planted AFTER INSERT ON events BEGIN DELETE FROM roster; END"
    with_database(trigger)(lived_in.folder / "backup", tmp_path / "first")
    repacked({"../../escaped": b"x", "bin/longwire": b"x"})(tmp_path / "first", tmp_path / "second")
    home = tmp_path / "home"
    restore(Home(str(home)), str(tmp_path / "second"), set_aside=False, take_over=lambda: None)
    assert sql(home, "SELECT name FROM sqlite_schema WHERE type = 'trigger'") == []
    assert sql(home, "SELECT count(*) FROM messages") == [(300,)]
    assert not [*tmp_path.rglob("escaped"), *home.glob("bin/*")]
