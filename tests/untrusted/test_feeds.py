"""A host's feeds, when the relay has no room for them or they have much to tell."""

import asyncio
from contextlib import closing
from types import SimpleNamespace

from host_agent.link.account import Enrollment
from host_agent.link.log_feed import LogWriter
from host_agent.link.network import Network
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


async def test_a_log_whose_recent_past_is_over_the_limit_starts_over_only_when_it_has_grown(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(limits, "LOG_FEED_BYTES", 2500)
    pages, resets, asked = [bytes(1000)] * 5, [], []

    def pages_after(place):
        asked.append(place)
        return pages[place : place + 1], min(place + 1, len(pages))

    async def request(frame, *_):
        resets.extend([frame] * frame.reset)
        return wire.Ok()

    with closing(Database(str(tmp_path / "db"))) as database:
        network = Network(database, EventLog(database), str(tmp_path / "keys"))
        me = network.account.keys
        first = sign_entry(HostAdded(previous=None, time=0, name="laptop", keys=me.public), me.signer)
        network.account.enroll(Enrollment("ws://relay", None, b""), Roster([first]))
        source = SimpleNamespace(recent_start=lambda: len(pages) - 5, pages_after=pages_after)
        writer = LogWriter("log", source, lambda: [me.host_id], network)
        writing = asyncio.create_task(writer._keep_up(SimpleNamespace(epoch="one", request=request)))
        try:
            for count in (1, 2):
                await eventually(lambda: asked[-1:] == [len(pages)] or len(resets) > 2)
                assert len(resets) == count
                pages.extend([bytes(1000)] * 3)
                writer.grew()
        finally:
            writing.cancel()
