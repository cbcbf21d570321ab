"""What the operations of the office give."""

from typing import Annotated, NotRequired, TypedDict


class OfficeLink(TypedDict):
    url: Annotated[str | None, "null after `--stop`"]
    token: Annotated[str | None, "the one in `url`, for the office's API"]
    read_only: NotRequired[bool]
    entrance: NotRequired[Annotated[str, "a one-time address, which the command opens and doesn't print"]]


class DismissedMessage(TypedDict):
    id: str


class MessageBody(TypedDict):
    body: str
