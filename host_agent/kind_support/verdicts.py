"""What became of a prompt that was submitted to an agent."""

from enum import Enum, auto

from msgspec import Struct


class Outcome(Enum):
    TAKEN = auto()  # the agent took the text
    NOT_TAKEN = auto()  # it didn't, none of it is left behind, and it may be submitted again
    UNKNOWN = auto()  # nobody can tell; it must never be submitted again


class Refusal(Struct, frozen=True):
    """The agent's own settings, such as a prompt hook, turned the text away. Its model never saw it."""

    reason: str


Verdict = Outcome | Refusal
