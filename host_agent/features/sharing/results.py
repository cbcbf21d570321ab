"""What the operations about sharing give."""

from typing import Annotated, Literal, TypedDict, final

from host_agent.operations.results import ShareView, Time


class OfferedShare(ShareView):
    token: str
    warning: Annotated[str | None, "names the artifacts that are too large to share"]


@final
class SharePreview(TypedDict):
    """What a token offers."""

    task: str
    user: Annotated[str, "whose Task it is"]
    role: Literal["viewer", "editor"]
    expires_at: Time


class EndedShares(TypedDict):
    task: str
    ended: list[ShareView]
    pending: Annotated[bool, "the relay doesn't know yet"]
