"""What a sender may conclude from the relay's word. "Not delivered" is said only when it is certain."""

from shared.status import Reason, Status
from shared.wire import Fate


def verdict(
    fate: Fate, *, same_epoch: bool, is_due: bool, revoked: bool
) -> tuple[Status, Reason | None] | None:
    """The message's new status, or None if the relay doesn't have it and it can be submitted again.

    In another epoch than the first attempt's, the relay may have forgotten a claim.
    """
    match fate:
        case Fate.EXPIRED if same_epoch:
            return Status.NOT_DELIVERED, Reason.EXPIRED
        case Fate.EXPIRED:
            return Status.UNCONFIRMED, Reason.RELAY_LOST_DATA
        case Fate.REVOKED:
            return Status.NOT_DELIVERED if same_epoch else Status.UNCONFIRMED, Reason.HOST_REVOKED
        case Fate.WAITING:
            return Status.QUEUED, None
        case Fate.CLAIMED:
            return (Status.UNCONFIRMED, Reason.HOST_REVOKED) if revoked else (Status.COLLECTED, None)
        case Fate.UNKNOWN:
            return (Status.UNCONFIRMED, Reason.RELAY_LOST_DATA) if is_due else None
