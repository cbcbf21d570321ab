"""What a sender may conclude from the relay's word. "Not delivered" is said only when it is certain."""

from host_agent.mail.states import PeerReport
from shared.status import Reason
from shared.wire import Fate


def verdict(fate: Fate, *, same_epoch: bool, is_due: bool, revoked: bool) -> tuple[PeerReport, Reason | None]:
    """In another epoch than the first attempt's, the relay may have forgotten a claim."""
    match fate:
        case Fate.EXPIRED if same_epoch:
            return PeerReport.RELAY_DROPPED, Reason.EXPIRED
        case Fate.EXPIRED:
            return PeerReport.RELAY_CANNOT_TELL, Reason.RELAY_LOST_DATA
        case Fate.REVOKED:
            return (
                PeerReport.RELAY_DROPPED if same_epoch else PeerReport.RELAY_CANNOT_TELL,
                Reason.HOST_REVOKED,
            )
        case Fate.WAITING:
            return PeerReport.RELAY_QUEUED, None
        case Fate.CLAIMED:
            return (
                (PeerReport.RELAY_CANNOT_TELL, Reason.HOST_REVOKED)
                if revoked
                else (PeerReport.RELAY_SAW_CLAIM, None)
            )
        case Fate.UNKNOWN:
            return (
                (PeerReport.RELAY_CANNOT_TELL, Reason.RELAY_LOST_DATA)
                if is_due
                else (PeerReport.RELAY_FORGOT, None)
            )
