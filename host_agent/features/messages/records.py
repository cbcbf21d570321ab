"""What one host sends another in the operations about messages."""

from msgspec import Struct

from shared.names import Id


class PairChange(Struct, frozen=True):
    """The person allows `sender` to message `receiver`, or with `undo` takes that back."""

    sender: Id
    receiver: Id
    undo: bool
