"""What the operations about messages give, besides the shared `MessageView`."""

from typing import Annotated, TypedDict

from host_agent.operations.results import MessageView, PartyView

# `from` is no name for an attribute.
_Pair = TypedDict("_Pair", {"from": PartyView, "to": PartyView})


class PairView(_Pair):
    """A narrower agent, and one in the mode `full`."""

    allowed: Annotated[bool, "the first may open conversations with the second"]


class ReleasedMessages(TypedDict):
    """What the loop guard held for an agent."""

    released: list[MessageView]
