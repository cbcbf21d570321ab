"""What `longwire demo --json` gives."""

from typing import Annotated, Literal, TypedDict

from host_agent.operations.results import AwaitedMessage, ErrorView, MessageView


class DemoOutcome(TypedDict):
    """The real results of the demo's four scenes."""

    redis: Literal["real", "fakeredis"]
    request: Annotated[AwaitedMessage, "a request, with its reply"]
    offline: Annotated[AwaitedMessage, "a message that waited for its host"]
    expired: Annotated[MessageView, "the notice of one that expired"]
    revoked: Annotated[ErrorView, "the refusal of one to a revoked host"]
