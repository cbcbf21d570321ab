"""A long body is stored in pieces, and must still be all there or not there at all."""

import asyncio
import random
from contextlib import closing

import pytest

from host_agent.access.party import THE_PERSON
from host_agent.daemon.recovery.salvage import copy_rows
from host_agent.mail.ledger import Ledger
from host_agent.mail.message import Message, Stage
from host_agent.mail.tails import PIECE
from host_agent.store.database import Database
from host_agent.store.events import EventLog
from shared.names import new_id
from shared.status import MessageKind, Status

LONG = random.Random(1).randbytes(3 * PIECE + 1)


@pytest.fixture
def database(tmp_path):
    with closing(Database(str(tmp_path / "db"))) as database:
        yield database


def open_ledger(database):
    return Ledger(database, EventLog(database))


def pieces(database):
    return database.value("SELECT count(*) FROM pieces")


async def store(ledger, body):
    parties = {"sender": THE_PERSON, "receiver": THE_PERSON, "task": "main", "kind": MessageKind.NOTICE}
    state = {"status": Status.COLLECTED, "stage": Stage.AT_GATE, "created_at": 1, "deadline": 2}
    async with ledger.tails.stored_ahead(body) as ready:
        return ledger.add(Message(id=new_id(), size=len(ready), **parties, **state), ready).id


async def test_bodies_stored_at_once_come_back_whole_count_in_full_and_go_with_their_messages(database):
    ledger = open_ledger(database)
    bodies = [LONG, LONG[::-1], *(LONG[:size] for size in (PIECE - 1, PIECE, PIECE + 1, 2 * PIECE))]
    ids = await asyncio.gather(*(store(ledger, body) for body in bodies))
    restarted = open_ledger(database)
    assert [restarted.body(id) for id in ids] == bodies
    assert restarted.backlog.bytes[THE_PERSON.address, None] == sum(map(len, bodies))
    for id in ids:
        restarted.settle(id, Status.DELIVERED)
    restarted.prune(0)
    assert pieces(database) == 0


async def test_pieces_that_no_message_took_are_dropped_at_once_or_at_the_next_start(database):
    ledger = open_ledger(database)
    storing = asyncio.create_task(store(ledger, LONG))
    await asyncio.sleep(0)
    assert pieces(database) == 1
    storing.cancel()
    await asyncio.wait([storing])
    assert pieces(database) == 0
    async with ledger.tails.stored_ahead(LONG):
        assert pieces(database) == 3
        open_ledger(database)  # as after a crash
        assert pieces(database) == 0


async def test_a_repair_never_passes_off_a_body_with_a_piece_missing(database, tmp_path):
    ledger = open_ledger(database)
    torn, whole = await store(ledger, LONG), await store(ledger, LONG)
    database.execute("DELETE FROM pieces WHERE number = 2")
    with closing(Database(str(tmp_path / "repaired"))) as repaired:
        assert not copy_rows(database.path, repaired)
        assert b"was lost" in open_ledger(repaired).body(torn)[:100]
        assert open_ledger(repaired).body(whole) == LONG
