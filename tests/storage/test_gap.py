"""What a rebuilt database must not bring back."""

from host_agent.base.home import Home
from host_agent.mail.doubts import doubt_unsettled
from host_agent.mail.ledger import Ledger
from host_agent.mail.message import Message, Stage
from host_agent.office.links import Links
from host_agent.store.events import EventLog
from host_agent.upkeep.recovery import rebuilding
from shared.names import new_id
from shared.payloads import PERSON, Correspondent, Letter
from shared.status import MessageKind, Status


def arrival(ledger):
    person = Correspondent(PERSON, None, PERSON)
    parties = {"sender": person, "receiver": person, "task": "main"}
    letter = Letter(id=new_id(), kind=MessageKind.NOTICE, size=1, created_at=1, deadline=2, seq=1, **parties)
    return ledger.add(Message.arriving(new_id(), letter, new_id()), b"x").id


def test_no_receipt_contradicts_the_expiry_of_a_message_that_was_never_claimed(database, tmp_path):
    """Its sender may have been told, truly, that it is safe to send again."""
    ledger = Ledger(database, EventLog(database))
    unclaimed, claimed = arrival(ledger), arrival(ledger)
    ledger.change(claimed, status=Status.COLLECTED, stage=Stage.AT_GATE)
    rebuilding.finish(database, Home(str(tmp_path)), None)
    doubt_unsettled(ledger, database)
    assert [(each.id, each.status) for each in ledger.owing()] == [(claimed, Status.UNCONFIRMED)]
    assert ledger.get(unclaimed) is None


def test_a_link_to_the_office_that_may_have_been_voided_stays_void(database, tmp_path):
    token = Links(database).token("full", 8000)
    rebuilding.finish(database, Home(str(tmp_path)), None)
    assert Links(database).access_of(token) is None
