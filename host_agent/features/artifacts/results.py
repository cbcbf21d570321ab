"""What the operations about artifacts give."""

from typing import Annotated, Literal, NotRequired, TypedDict, final

from host_agent.operations.results import PartyView, SharedChange, Time

# The office shows an artifact as its type says. So HTML and SVG, which can hold scripts, are plain text.
MediaType = Literal[
    "text/plain", "text/markdown", "text/x-diff",
    "image/png", "image/jpeg", "image/gif", "image/webp",
    "application/octet-stream",
]  # fmt: skip


class ArtifactView(SharedChange):
    """A file in a Task's Output."""

    name: str
    task: str
    type: MediaType
    size: Annotated[int, "in bytes"]
    sha256: str
    host: Annotated[str, "where its content is kept"]
    at_relay: Annotated[bool, "the relay has a copy, so that host need not be online"]
    published_by: PartyView
    published_at: Time
    other_users: Annotated[list[str], "who published it, if that is another person in a shared Task"]
    deleted: NotRequired[bool]


class ImageFields(TypedDict, total=False):
    base64: Annotated[str, "an image's content, if that was asked for"]


@final
class ArtifactPage(ArtifactView, ImageFields):
    """An artifact, with a part of its text."""

    text: Annotated[str | None, "null if it is not text, or is too large to show"]
    next_offset: Annotated[int | None, "where to read on, if there is more"]


@final
class SavedArtifact(ArtifactView):
    """An artifact that was saved as a file."""

    path: str


@final
class NotYetPublished(TypedDict):
    """The wait for an artifact has run out of time."""

    name: str
    waiting: Literal[True]


class Enclosure(TypedDict):
    """The files of a message, once they are published."""

    line: Annotated[str, "names them all, for the message's body"]
    new: Annotated[list[str], "the artifacts that did not exist before"]
