"""The statuses of agents and messages, and the order in which a message reaches them."""

from enum import StrEnum


class AgentStatus(StrEnum):
    STARTING = "starting"
    IDLE = "idle"
    WORKING = "working"
    BLOCKED = "blocked"  # an approval or a question is on screen
    PAUSED = "paused"  # at a usage limit
    DONE = "done"  # idle, with a finished turn that nobody has looked at
    EXITED = "exited"


class MessageKind(StrEnum):
    REQUEST = "request"
    REPLY = "reply"
    NOTICE = "notice"
    CREATED = "created"


class Status(StrEnum):
    PENDING = "pending"
    QUEUED = "queued"
    COLLECTED = "collected"
    DELIVERED = "delivered"
    REPLIED = "replied"
    NOT_DELIVERED = "not_delivered"
    UNCONFIRMED = "unconfirmed"


class Reason(StrEnum):
    """Why a message is `not_delivered` or `unconfirmed`."""

    EXPIRED = "expired"
    HOST_REVOKED = "host_revoked"
    AGENT_GONE = "agent_gone"
    NO_INBOX = "no_inbox"
    NOT_ALLOWED = "not_allowed"
    CANCELLED = "cancelled"
    # These two go with `unconfirmed` only.
    RELAY_LOST_DATA = "relay_lost_data"
    INTERRUPTED = "interrupted"


PROGRESS = (Status.PENDING, Status.QUEUED, Status.COLLECTED, Status.DELIVERED, Status.REPLIED)
UNDER_WAY = (Status.PENDING, Status.QUEUED, Status.COLLECTED)
FAILED = (Status.NOT_DELIVERED, Status.UNCONFIRMED)


def has_reached(status: Status, goal: Status) -> bool:
    """Whether `status` is `goal`, or comes after it on the way to a reply."""
    if status in PROGRESS and goal in PROGRESS:
        return PROGRESS.index(status) >= PROGRESS.index(goal)
    return status == goal
