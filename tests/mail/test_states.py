"""The two tables of a message's life against what users are promised, and the ledger against the tables."""

from itertools import product

import pytest
from msgspec.structs import replace

from host_agent.access.party import THE_PERSON, Party
from host_agent.mail.ledger import Ledger
from host_agent.mail.message import Message
from host_agent.mail.states import (
    RECEIVERS_COPY,
    SENDERS_COPY,
    IllegalMove,
    MessageState,
    OwnStep,
    PeerReport,
)
from host_agent.store.events import EventLog
from shared.names import new_id
from shared.status import FAILED, UNDER_WAY, MessageKind, Reason, Status

FAR = Party("f" * 32, "a" * 32, "far", "generic")
RECEIPTS = {word for word in PeerReport if word.name.startswith("RECEIPT_")}
COPIES = {
    "sender's": (SENDERS_COPY, MessageState.NEW, THE_PERSON, FAR),
    "receiver's": (RECEIVERS_COPY, MessageState.CLAIMING, FAR, THE_PERSON),
}


def status(state):
    return state.value[0]


def moves(*tables):
    rows = [(before, row) for table in tables for before, row in table.items()]
    return [(before, what, after) for before, row in rows for what, after in row.items()]


def ways_from(table, start, without=()):
    """A shortest list of happenings that leads to each state that can be reached."""
    ways, unvisited = {start: []}, [start]
    for before in unvisited:
        for what, after in table[before].items():
            if after not in ways and what not in without:
                ways[after] = [*ways[before], what]
                unvisited.append(after)
    return ways


def message_in(state, sender, receiver):
    fields = {"task": "main", "kind": MessageKind.REQUEST, "size": 1, "created_at": 1, "deadline": 2}
    status, stage, _ = state.value
    return Message(id=new_id(), sender=sender, receiver=receiver, status=status, stage=stage, **fields)


def record(ledger, id, what, reason=Reason.CANCELLED, **facts):
    submission = "prompt" if what is OwnStep.OFFERED else None
    return ledger.record(id, what, reason, submission=submission, **facts)


@pytest.fixture
def ledger(database):
    with database.transaction():  # one for the whole test, which then never waits for the disk
        yield Ledger(database, EventLog(database))


def test_every_state_is_reached_and_every_happening_is_used():
    for table, first, *_ in COPIES.values():
        assert ways_from(table, first).keys() == table.keys()
    assert {*SENDERS_COPY, *RECEIVERS_COPY} == {*MessageState}
    assert {what for _, what, _ in moves(SENDERS_COPY, RECEIVERS_COPY)} == {*OwnStep, *PeerReport}


def test_a_message_can_end_from_every_state_without_a_fault():
    for table, *_ in COPIES.values():
        for state in table:
            ends = ways_from(table, state, without=[OwnStep.DOUBTED])
            assert any(end.value[1:] == (None, False) for end in ends), state


def test_delivered_is_followed_only_by_replied_and_replied_by_nothing():
    for before, what, after in moves(SENDERS_COPY, RECEIVERS_COPY):
        if before in (MessageState.DELIVERED, MessageState.REPLIED):
            assert after in (before, MessageState.REPLIED), what


def test_not_delivered_is_final_at_the_receiver_and_only_the_receiver_overrules_it_at_the_sender():
    for before, what, after in moves(RECEIVERS_COPY):
        assert status(before) is not Status.NOT_DELIVERED or status(after) is Status.NOT_DELIVERED, what
    assert SENDERS_COPY[MessageState.NOT_DELIVERED].keys() <= {*RECEIPTS, PeerReport.REPLY_ARRIVED}


def test_once_a_message_may_have_left_its_sender_never_calls_it_not_delivered_on_its_own_word():
    for before, what, after in moves(SENDERS_COPY):
        if before is not MessageState.NEW and after is MessageState.NOT_DELIVERED:
            assert what in (PeerReport.RELAY_DROPPED, PeerReport.RECEIPT_NOT_DELIVERED)


def test_the_relay_cannot_say_that_a_message_was_delivered_nor_take_back_that_it_was_collected():
    for before, what, after in moves(SENDERS_COPY):
        if what.name.startswith("RELAY_"):
            assert status(before) in (Status.PENDING, Status.QUEUED)
        if after is not before and after in (MessageState.DELIVERED, MessageState.REPLIED):
            assert what in (PeerReport.RECEIPT_DELIVERED, PeerReport.REPLY_ARRIVED)


def test_a_message_is_offered_only_after_its_claim_was_won_and_its_turn_came():
    for needed in (PeerReport.CLAIM_WON, OwnStep.TURN_CAME, OwnStep.OFFERED):
        assert MessageState.GOING_IN not in ways_from(RECEIVERS_COPY, MessageState.CLAIMING, without=[needed])


def test_what_was_offered_is_offered_again_or_not_delivered_only_if_the_agent_did_not_take_it():
    untaken = [OwnStep.NOT_TAKEN, OwnStep.TAKEN_BACK]
    for state in ways_from(RECEIVERS_COPY, MessageState.GOING_IN, without=untaken):
        assert OwnStep.OFFERED not in RECEIVERS_COPY[state]
        assert status(state) is not Status.NOT_DELIVERED


def test_what_has_ended_or_is_in_doubt_is_never_submitted_or_offered_again():
    for table, *_ in COPIES.values():
        for state in (state for state in table if status(state) not in UNDER_WAY):
            assert not {MessageState.SUBMITTING, MessageState.GOING_IN} & ways_from(table, state).keys(), (
                state
            )


def test_a_gap_leaves_whatever_was_under_way_unconfirmed():
    for table, *_ in COPIES.values():
        for state in (state for state in table if status(state) in UNDER_WAY):
            assert status(table[state][OwnStep.DOUBTED]) is Status.UNCONFIRMED


@pytest.mark.parametrize("copy", COPIES)
def test_the_ledger_makes_the_tables_moves_raises_at_our_other_ones_and_ignores_a_peers(ledger, copy):
    table, first, sender, receiver = COPIES[copy]
    for (state, way), what in product(ways_from(table, first).items(), [*OwnStep, *PeerReport]):
        id = ledger.add(message_in(first, sender, receiver), b"x").id
        for step in way:
            record(ledger, id, step)
        before = ledger[id]
        if what in table[state]:
            after = record(ledger, id, what, turn=7)
            assert (ledger[id], MessageState.of(after), after.turn) == (after, table[state][what], 7)
            assert (after.reason is not None) == (after.status in FAILED)
        elif isinstance(what, PeerReport):
            assert record(ledger, id, what, turn=7) == ledger[id] == before
        else:
            with pytest.raises(IllegalMove):
                record(ledger, id, what, turn=7)
            assert ledger[id] == before


def test_a_message_that_failed_in_line_keeps_its_reason_when_it_leaves(ledger):
    for leaving in RECEIVERS_COPY[MessageState.NOT_DELIVERED_IN_LINE]:
        id = ledger.add(message_in(MessageState.CLAIMING, FAR, THE_PERSON), b"x").id
        ledger.record(id, PeerReport.CLAIM_TOO_LATE)
        assert ledger.record(id, leaving).reason is Reason.EXPIRED


def test_the_ledger_has_no_other_way_to_set_a_state(ledger):
    waiting = ledger.add(message_in(MessageState.AT_GATE, THE_PERSON, THE_PERSON), b"x")
    for fact in ({"status": Status.DELIVERED}, {"stage": None}, {"submission": "x"}, {"reason": "expired"}):
        with pytest.raises(IllegalMove):
            ledger.note(waiting.id, **fact)
    with pytest.raises(IllegalMove):
        ledger.record(waiting.id, OwnStep.EXPIRED, status=Status.DELIVERED)
    with pytest.raises(IllegalMove):
        ledger.record(waiting.id, OwnStep.OFFERED)
    assert ledger[waiting.id] == waiting
    for unearned in ({"status": Status.DELIVERED, "stage": None}, {"sender": FAR}, {"receiver": FAR}):
        with pytest.raises(IllegalMove):
            ledger.add(replace(waiting, id=new_id(), **unearned), b"x")
