"""What a sender may conclude from the relay's word. "Not delivered" is said only when it is certain."""

from host_agent.mail.states import Word
from shared.status import Reason
from shared.wire import Fate


def verdict(fate: Fate, *, same_epoch: bool, is_due: bool, revoked: bool) -> tuple[Word, Reason | None]:
    """In another epoch than the first attempt's, the relay may have forgotten a claim."""
    match fate:
        case Fate.EXPIRED if same_epoch:
            return Word.RELAY_DROPPED, Reason.EXPIRED
        case Fate.EXPIRED:
            return Word.RELAY_CANNOT_TELL, Reason.RELAY_LOST_DATA
        case Fate.REVOKED:
            return Word.RELAY_DROPPED if same_epoch else Word.RELAY_CANNOT_TELL, Reason.HOST_REVOKED
        case Fate.WAITING:
            return Word.RELAY_QUEUED, None
        case Fate.CLAIMED:
            return (Word.RELAY_CANNOT_TELL, Reason.HOST_REVOKED) if revoked else (Word.RELAY_SAW_CLAIM, None)
        case Fate.UNKNOWN:
            return (Word.RELAY_CANNOT_TELL, Reason.RELAY_LOST_DATA) if is_due else (Word.RELAY_FORGOT, None)
