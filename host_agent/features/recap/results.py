"""What a recap gives."""

from typing import Annotated, TypedDict

from host_agent.operations.results import Time


class RecapItem(TypedDict):
    """One line of a recap."""

    type: Annotated[str, "what sort of thing happened, such as `blocked`, `job` or `unread`"]
    id: Annotated[str, "of the agent, job, message or host"]
    host: str
    text: str


class MessageSections(TypedDict):
    """The part of a recap that each host gives about its own messages."""

    needs_you: list[RecapItem]
    failed: list[RecapItem]


class RecapView(MessageSections):
    """What needs you, what finished and what failed."""

    since: Time
    finished: list[RecapItem]
    unreachable: Annotated[list[RecapItem], "the hosts that could not be asked about their messages"]
