import random
from contextlib import closing
from itertools import islice, product

import pytest

from host_agent.access.party import Party
from host_agent.mail.ledger import Ledger
from host_agent.mail.message import Message, Stage
from host_agent.mail.states import OwnStep
from host_agent.store.database import Database
from host_agent.store.events import EventLog
from shared.status import MessageKind, Status

A, B, C = (Party("here", letter * 32, letter, "generic") for letter in "abc")
SEARCHES = list(product([[], [A], [A, B], [B, B]], [None, "delivered", "not_delivered", "queued"]))


@pytest.fixture(scope="module")
def past(tmp_path_factory):
    chance = random.Random(0)
    messages = [
        Message(
            id=f"{number:032x}",
            kind=MessageKind.NOTICE,
            sender=chance.choice([A, B, C]),
            receiver=chance.choice([A, B, C]),
            task="main",
            size=1,
            created_at=number,
            deadline=number,
            status=Status.COLLECTED,
            stage=Stage.AT_GATE,
        )
        for number in range(1500)
    ]
    with closing(Database(str(tmp_path_factory.mktemp("past") / "db"))) as database:
        ledger = Ledger(database, EventLog(database))
        with ledger.transaction():
            for message in messages:
                ledger.add(message, b"x")
            endings = [OwnStep.SEEN, OwnStep.EXPIRED]
            ended = [ledger.record(message.id, chance.choice(endings)) for message in messages]
        yield database, ledger, ended


def test_a_search_finds_each_match_once_and_in_order(past):
    _, ledger, messages = past
    for parties, status in SEARCHES:
        expected = [
            each
            for each in reversed(messages)
            if {*parties} <= {each.sender, each.receiver} and status in (None, each.status)
        ]
        assert list(ledger.newest([party.address for party in parties], status)) == expected


def test_the_newest_are_found_without_reading_the_rest(past):
    database, ledger, _ = past
    steps = []
    database._connection.set_progress_handler(lambda: steps.append(1), 1)
    database.execute("SELECT 1 FROM messages NOT INDEXED WHERE status = ''").fetchall()
    cheapest_scan = len(steps)
    for parties, status in SEARCHES:
        steps.clear()
        list(islice(ledger.newest([party.address for party in parties], status), 5))
        assert len(steps) < cheapest_scan, (parties, status)
