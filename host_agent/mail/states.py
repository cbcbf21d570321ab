"""A message's life: the states that it can be in, what can happen to it, and where each happening leads.

A message between two hosts has a copy on each, and each copy follows its own table below. A message between
two agents of one host has a single copy, which follows the receiver's table from AT_GATE on.

`transition` is the only code that sets a message's status or stage, and `Ledger.record` stores its result.
"""

from enum import Enum, auto

from msgspec.structs import replace

from host_agent.mail.message import Message, Stage
from shared.status import FAILED, Reason, Status


class State(Enum):
    """The status that people see, the work that this host has left, and whether the agent was offered it."""

    # Only on the sender's host
    NEW = Status.PENDING, Stage.NEW, False  # it has never left, so this host alone can end it
    SUBMITTING = Status.PENDING, Stage.SUBMITTING, False
    AT_RELAY = Status.QUEUED, Stage.AT_RELAY, False
    AT_RECEIVER = Status.COLLECTED, Stage.AT_RECEIVER, False
    ASKING_RECEIVER = Status.UNCONFIRMED, Stage.AT_RECEIVER, False  # this host has lost track of it

    # Only on the receiver's host. One that fails early keeps its place in line, so that none overtakes.
    CLAIMING = Status.QUEUED, Stage.CLAIMING, False
    IN_LINE = Status.COLLECTED, Stage.ORDERING, False  # behind an earlier message of its sender
    NOT_DELIVERED_IN_LINE = Status.NOT_DELIVERED, Stage.ORDERING, False
    UNCONFIRMED_IN_LINE = Status.UNCONFIRMED, Stage.ORDERING, False
    AT_GATE = Status.COLLECTED, Stage.AT_GATE, False  # waiting until its agent is ready
    GOING_IN = Status.COLLECTED, Stage.AT_GATE, True
    STUCK_GOING_IN = Status.UNCONFIRMED, None, True

    # On either
    DELIVERED = Status.DELIVERED, None, False
    REPLIED = Status.REPLIED, None, False
    NOT_DELIVERED = Status.NOT_DELIVERED, None, False
    UNCONFIRMED = Status.UNCONFIRMED, None, False

    @classmethod
    def of(cls, message: Message) -> "State":
        return cls((message.status, message.stage, message.submission is not None))


class Happening(Enum):
    """What this host did or saw. Recording one in a state that has no entry for it is a bug, and raises."""

    ATTEMPTED = auto()  # its first byte is about to go to the relay
    EXPIRED = auto()  # its deadline passed while it lay here
    WITHDRAWN = auto()  # it was cancelled, or a host was revoked, while this host could still stop it
    RECEIVER_CUT_OFF = auto()  # a revocation has left nobody to ask how it ended
    DOUBTED = auto()  # a past that this host has lost, or a copy of this host, may have dealt with it
    TURN_CAME = auto()  # no earlier message of its sender is outstanding
    REFUSED = auto()  # its agent is gone, has no inbox, or may not be messaged by this sender
    OFFERED = auto()  # it is about to be typed, or handed to a command
    TAKEN = auto()  # the agent took it
    NOT_TAKEN = auto()  # the agent certainly didn't, so it can be offered again
    TAKEN_BACK = auto()  # the agent didn't, and it was withdrawn meanwhile or the agent's settings refuse it
    OUTCOME_UNKNOWN = auto()  # nobody can tell whether the agent took it
    WITHDRAWAL_TIMED_OUT = auto()  # the agent neither takes it nor gives it back
    SEEN = auto()  # its receiver has answered it, or read it in the office


class Word(Enum):
    """What the relay or another host said. It may be late, repeated or false: out of turn, it is ignored."""

    RELAY_QUEUED = auto()
    RELAY_FORGOT = auto()  # the relay doesn't have it, and there is time to submit it again
    RELAY_SAW_CLAIM = auto()  # the receiver's host has collected it
    RELAY_DROPPED = auto()  # it ended there, and certainly unclaimed
    RELAY_CANNOT_TELL = auto()  # it is over there, and may have been claimed
    RECEIPT_COLLECTED = auto()
    RECEIPT_DELIVERED = auto()
    RECEIPT_NOT_DELIVERED = auto()
    RECEIPT_UNCONFIRMED = auto()
    RECEIVER_FORGOT = auto()  # its host knows less than it once said: it was restored, or is a copy
    CLAIM_WON = auto()
    CLAIM_TOO_LATE = auto()
    CLAIM_WON_BY_COPY = auto()  # another copy of this host collected it
    REPLY_ARRIVED = auto()


Table = dict[State, dict[Happening | Word, State]]

# The receiver knows best, so its receipts and its reply overrule whatever the sender or the relay concluded.
_RECEIVERS_WORD: dict[Happening | Word, State] = {
    Word.RECEIPT_COLLECTED: State.AT_RECEIVER,
    Word.RECEIPT_DELIVERED: State.DELIVERED,
    Word.RECEIPT_NOT_DELIVERED: State.NOT_DELIVERED,
    Word.RECEIPT_UNCONFIRMED: State.UNCONFIRMED,
    Word.REPLY_ARRIVED: State.REPLIED,
}
_RELAYS_LAST_WORD: dict[Happening | Word, State] = {
    Word.RELAY_SAW_CLAIM: State.AT_RECEIVER,
    Word.RELAY_DROPPED: State.NOT_DELIVERED,
    Word.RELAY_CANNOT_TELL: State.UNCONFIRMED,
}
_LOSING_TRACK: dict[Happening | Word, State] = {
    Happening.RECEIVER_CUT_OFF: State.UNCONFIRMED,
    Happening.DOUBTED: State.ASKING_RECEIVER,
}

SENDERS_COPY: Table = {
    State.NEW: {
        Happening.ATTEMPTED: State.SUBMITTING,
        Happening.EXPIRED: State.NOT_DELIVERED,
        Happening.WITHDRAWN: State.NOT_DELIVERED,
        Happening.DOUBTED: State.ASKING_RECEIVER,
    },
    State.SUBMITTING: {
        Word.RELAY_QUEUED: State.AT_RELAY,
        **_RELAYS_LAST_WORD,
        **_RECEIVERS_WORD,
        **_LOSING_TRACK,
    },
    State.AT_RELAY: {
        Word.RELAY_FORGOT: State.SUBMITTING,
        **_RELAYS_LAST_WORD,
        **_RECEIVERS_WORD,
        **_LOSING_TRACK,
    },
    State.AT_RECEIVER: {Word.RECEIVER_FORGOT: State.UNCONFIRMED, **_RECEIVERS_WORD, **_LOSING_TRACK},
    State.ASKING_RECEIVER: {Word.RECEIVER_FORGOT: State.UNCONFIRMED, **_RECEIVERS_WORD, **_LOSING_TRACK},
    State.UNCONFIRMED: _RECEIVERS_WORD,
    State.NOT_DELIVERED: _RECEIVERS_WORD,  # final, unless the relay lied and the receiver proves it
    # A later receipt still brings news: of the turn that took it, or of a reply that was lost.
    State.DELIVERED: {Word.RECEIPT_DELIVERED: State.DELIVERED, Word.REPLY_ARRIVED: State.REPLIED},
    State.REPLIED: {Word.RECEIPT_DELIVERED: State.REPLIED},
}

RECEIVERS_COPY: Table = {
    State.CLAIMING: {
        Word.CLAIM_WON: State.IN_LINE,
        Word.CLAIM_TOO_LATE: State.NOT_DELIVERED_IN_LINE,
        Word.CLAIM_WON_BY_COPY: State.UNCONFIRMED_IN_LINE,
        Happening.WITHDRAWN: State.NOT_DELIVERED_IN_LINE,
        Happening.DOUBTED: State.UNCONFIRMED_IN_LINE,
    },
    State.IN_LINE: {
        Happening.TURN_CAME: State.AT_GATE,
        Happening.REFUSED: State.NOT_DELIVERED,
        Happening.WITHDRAWN: State.NOT_DELIVERED_IN_LINE,
        Happening.DOUBTED: State.UNCONFIRMED,
    },
    State.NOT_DELIVERED_IN_LINE: {
        Happening.TURN_CAME: State.NOT_DELIVERED,
        Happening.DOUBTED: State.NOT_DELIVERED,
    },
    State.UNCONFIRMED_IN_LINE: {
        Happening.TURN_CAME: State.UNCONFIRMED,
        Happening.DOUBTED: State.UNCONFIRMED,
    },
    State.AT_GATE: {
        Happening.OFFERED: State.GOING_IN,
        Happening.SEEN: State.DELIVERED,
        Happening.EXPIRED: State.NOT_DELIVERED,
        Happening.WITHDRAWN: State.NOT_DELIVERED,
        Happening.REFUSED: State.NOT_DELIVERED,
        Happening.DOUBTED: State.UNCONFIRMED,
        Word.REPLY_ARRIVED: State.REPLIED,  # a person answered in its agent's place
    },
    State.GOING_IN: {
        Happening.TAKEN: State.DELIVERED,
        Happening.SEEN: State.DELIVERED,
        Happening.NOT_TAKEN: State.AT_GATE,
        Happening.TAKEN_BACK: State.NOT_DELIVERED,
        Happening.OUTCOME_UNKNOWN: State.UNCONFIRMED,
        Happening.WITHDRAWAL_TIMED_OUT: State.STUCK_GOING_IN,
        Happening.DOUBTED: State.UNCONFIRMED,
        Word.REPLY_ARRIVED: State.REPLIED,
    },
    State.STUCK_GOING_IN: {
        Happening.TAKEN: State.DELIVERED,
        Happening.SEEN: State.DELIVERED,
        Happening.TAKEN_BACK: State.NOT_DELIVERED,
        Happening.OUTCOME_UNKNOWN: State.UNCONFIRMED,
        Word.REPLY_ARRIVED: State.REPLIED,
    },
    State.UNCONFIRMED: {Happening.SEEN: State.DELIVERED, Word.REPLY_ARRIVED: State.REPLIED},
    State.DELIVERED: {Word.REPLY_ARRIVED: State.REPLIED},
    State.REPLIED: {},
    State.NOT_DELIVERED: {},
}

# These always fail a message for the same reason. The others that fail one are recorded with theirs.
_REASONS: dict[Happening | Word, Reason] = {
    Happening.EXPIRED: Reason.EXPIRED,
    Happening.RECEIVER_CUT_OFF: Reason.HOST_REVOKED,
    Happening.DOUBTED: Reason.INTERRUPTED,
    Happening.OUTCOME_UNKNOWN: Reason.INTERRUPTED,
    Word.RECEIVER_FORGOT: Reason.INTERRUPTED,
    Word.CLAIM_TOO_LATE: Reason.EXPIRED,
    Word.CLAIM_WON_BY_COPY: Reason.INTERRUPTED,
}


class IllegalMove(RuntimeError):
    """This host's own code tried what the tables forbid. It is no `LongwireError`, so nothing swallows it."""


def check_first_state(message: Message) -> None:
    first = State.NEW if message.is_outbound else State.CLAIMING if message.is_inbound else State.AT_GATE
    if State.of(message) is not first:
        raise IllegalMove(f"message {message.id} must begin as {first}, and is {State.of(message)}")


def transition(
    message: Message, what: Happening | Word, reason: Reason | None = None, submission: str | None = None
) -> Message | None:
    """The message after `what`, or None for a word out of turn. OFFERED comes with its `submission`."""
    before = State.of(message)
    after = (SENDERS_COPY if message.is_outbound else RECEIVERS_COPY)[before].get(what)
    if after is None and isinstance(what, Word):
        return None
    if after is None or (what is Happening.OFFERED) != (submission is not None):
        raise IllegalMove(f"message {message.id} is {before}, where {what} can't be recorded")
    status, stage, is_offered = after.value
    if before in (State.NOT_DELIVERED_IN_LINE, State.UNCONFIRMED_IN_LINE):
        reason = message.reason  # it failed earlier, and only leaves the line
    return replace(
        message,
        status=status,
        stage=stage,
        reason=(reason or _REASONS.get(what)) if status in FAILED else None,
        submission=(submission or message.submission) if is_offered else None,
    )
