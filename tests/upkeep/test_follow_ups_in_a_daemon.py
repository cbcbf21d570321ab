import sqlite3
from contextlib import closing

from host_agent.store import schema
from host_agent.store.database import Database
from shared.codec import encode
from tests.support.direct import ask
from tests.support.servers import wait_until

_IMPATIENT = "from host_agent.store import retries\nretries._PATIENCE = 0"


def test_a_spare_copy_that_cannot_be_written_is_reported_and_written_later(host):
    host.stop_daemon()
    (spare := host.home / "account.json").unlink(missing_ok=True)
    (obstacle := spare / "obstacle").mkdir(parents=True)
    host.restart_with(_IMPATIENT)

    def warnings():
        return [
            check["detail"] for check in ask(host, "checkup", proxies={}) if check["name"] == "follow-ups"
        ]

    wait_until(warnings, "the doctor's warning")
    assert "keeps failing to save spare copies" in warnings()[0] and str(spare) in warnings()[0]
    assert [news["text"] for news in ask(host, "status")["news"]] == warnings()
    obstacle.rmdir()
    spare.rmdir()
    wait_until(lambda: spare.is_file() and not warnings(), "the spare copy")


def test_an_upgrade_queues_the_agents_that_the_release_before_had_yet_to_resume(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "db")) as old:
        old.executescript("\n".join([*schema.migrations()[:2], "PRAGMA user_version = 2;"]))
        old.execute("INSERT INTO meta VALUES ('to_revive', ?), ('other', x'ff')", [encode(["a", "b"])])
        old.commit()
    with closing(Database(str(path))) as database:
        queued = database.execute("SELECT payload FROM follow_ups WHERE name = 'revive'").fetchall()
    assert queued == [('"a"',), ('"b"',)]
