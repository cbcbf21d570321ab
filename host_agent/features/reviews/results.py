"""What the operations about review notes give."""

from typing import Annotated, Literal, TypedDict

from host_agent.operations.results import MessageView, PartyView, SharedChange, Time
from shared.status import Reason, Status

FileChange = Literal["added", "deleted", "renamed", "changed"]
# A line's number in the old file and in the new one, and its text after its +, - or space.
DiffLine = tuple[int | None, int | None, str]


class ReviewDeliveryView(TypedDict):
    """A message that carried a review note."""

    message: Annotated[str, "its id"]
    to: PartyView
    status: Status
    reason: Annotated[Reason | None, "why it was not delivered, or is unconfirmed"]
    sent_at: Time


class ReviewNoteView(SharedChange):
    """A note on some lines of a diff."""

    id: str
    task: str
    text: str
    lines: Annotated[list[str], "the lines that it is on, each after its +, - or space"]
    artifact: Annotated[str | None, "the diff's name, if it is an artifact"]
    sha256: Annotated[str, "of the diff"]
    path: str
    first: Annotated[int, "the number of its first line"]
    last: Annotated[int, "the number of its last line"]
    old: Annotated[bool, "those numbers are the old file's"]
    author: PartyView
    created_at: Time
    outdated: Annotated[bool, "its artifact has been published again since"]
    resolved: bool
    resolved_by: PartyView | None
    deliveries: Annotated[list[ReviewDeliveryView], "oldest first"]


class SentReview(MessageView):
    """The message that carries some review notes."""

    notes: Annotated[list[str], "their ids"]


class DiffHunk(TypedDict):
    heading: str
    lines: list[DiffLine]


class DiffFile(TypedDict):
    path: str
    change: FileChange
    renamed_from: str | None
    is_binary: bool
    hunks: list[DiffHunk]


class ParsedDiff(TypedDict):
    """A diff's files and lines, numbered as for a note."""

    sha256: str
    files: list[DiffFile]
