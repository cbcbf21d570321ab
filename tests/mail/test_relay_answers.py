from itertools import product

from host_agent.mail.sending.relay_answers import verdict
from host_agent.mail.states import SENDERS_COPY, MessageState, PeerReport
from shared.wire import Fate


def test_not_delivered_is_said_only_of_what_the_relay_ended_unclaimed_in_the_first_epoch():
    for fate, same_epoch, is_due, revoked in product(Fate, *[(True, False)] * 3):
        word, _ = verdict(fate, same_epoch=same_epoch, is_due=is_due, revoked=revoked)
        is_not_delivered = SENDERS_COPY[MessageState.AT_RELAY].get(word) is MessageState.NOT_DELIVERED
        assert is_not_delivered == (same_epoch and fate in (Fate.EXPIRED, Fate.REVOKED))


def test_what_the_relay_has_forgotten_is_submitted_again_only_before_its_deadline():
    assert verdict(Fate.UNKNOWN, same_epoch=False, is_due=False, revoked=False)[0] is PeerReport.RELAY_FORGOT
    assert (
        verdict(Fate.UNKNOWN, same_epoch=True, is_due=True, revoked=False)[0] is PeerReport.RELAY_CANNOT_TELL
    )
