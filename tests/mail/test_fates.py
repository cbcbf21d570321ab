from itertools import product

from host_agent.mail.sending.fates import verdict
from shared.status import Status
from shared.wire import Fate


def test_not_delivered_is_said_only_of_what_the_relay_ended_unclaimed_in_the_first_epoch():
    for fate, same_epoch, is_due, revoked in product(Fate, *[(True, False)] * 3):
        status, _ = verdict(fate, same_epoch=same_epoch, is_due=is_due, revoked=revoked) or (None, None)
        assert (status is Status.NOT_DELIVERED) == (same_epoch and fate in (Fate.EXPIRED, Fate.REVOKED))


def test_what_the_relay_has_forgotten_is_submitted_again_only_before_its_deadline():
    assert verdict(Fate.UNKNOWN, same_epoch=False, is_due=False, revoked=False) is None
    assert verdict(Fate.UNKNOWN, same_epoch=True, is_due=True, revoked=False)[0] is Status.UNCONFIRMED
