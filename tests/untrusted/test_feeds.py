"""A host's feeds, when the relay has no room for them or they have much to tell."""

import asyncio
from contextlib import closing

import pytest

from host_agent.base.settings import SettingsFile
from host_agent.link.account import Enrollment
from host_agent.link.parts import wire_link
from host_agent.store.database import Database
from host_agent.store.events import EventLog
from relay.store import keys
from shared import limits, wire
from shared.codec import decode
from shared.roster import HostAdded, Roster, sign_entry
from tests.support.servers import wait_until
from tests.support.wire_client import eventually


def test_a_full_feed_is_reported_and_costs_no_connection(world):
    [laptop] = world.account("laptop")
    account, logins = Roster(laptop.entries).account, world.between.logins[laptop.id]
    world.store.command("HSET", keys.of(account, "quota"), "feed_bytes", 0)
    laptop.start("worker")
    wait_until(lambda: "feed_full" in laptop.news or world.between.logins[laptop.id] > logins, "the refusal")
    assert (laptop.status["relay"], world.between.logins[laptop.id]) == ("connected", logins)

    # The epoch is on disk already, so that a crash can't keep it from the next login.
    [(mark,)] = laptop.query("SELECT value FROM meta WHERE key = 'relay_mark'")
    assert decode(mark, list)[0].encode() == world.store.command("HGET", keys.of(account, "state"), "epoch")


class Log:
    """A writer's source and its connection. Its recent past is the last five pages."""

    epoch = "one"

    def __init__(self):
        self.pages, self.resets, self.asked = [bytes(1000)] * 5, 0, None

    def recent_start(self):
        return len(self.pages) - 5

    def pages_after(self, place):
        self.asked = place
        return self.pages[place : place + 1], min(place + 1, len(self.pages))

    async def request(self, frame, *_):
        self.resets += frame.reset
        return wire.Ok()


@pytest.fixture
async def log(tmp_path):
    with closing(Database(str(tmp_path / "db"))) as database:
        network, log = (
            wire_link(
                database, EventLog(database), str(tmp_path / "keys"), SettingsFile(str(tmp_path / "none"))
            ),
            Log(),
        )
        me = network.account.keys
        first = sign_entry(HostAdded(previous=None, time=0, name="laptop", keys=me.public), me.signer)
        network.account.enroll(Enrollment("ws://relay", None, b""), Roster([first]))
        log.writer = network.feeds.log_writer("log", log, lambda: [me.host_id])
        log.writing = asyncio.create_task(log.writer.keep_up(log))
        await eventually(lambda: log.asked == len(log.pages))
        yield log
        log.writing.cancel()


async def test_a_log_whose_recent_past_is_over_the_limit_starts_over_once(log, monkeypatch):
    monkeypatch.setattr(limits, "LOG_FEED_BYTES", 2500)
    log.pages += [bytes(1000)] * 3
    log.writer.grew()
    await eventually(lambda: log.asked == len(log.pages) or log.resets > 2)
    assert log.resets == 2


async def test_a_log_that_cannot_be_read_costs_no_connection(log, caplog):
    log.pages = None
    log.writer.grew()
    await eventually(lambda: "is not published" in caplog.text or log.writing.done())
    assert not log.writing.done()
