"""The rows of reviews: the notes, whether each is resolved, and the messages that carried them."""

from host_agent.access.edits import Edit
from host_agent.features.reviews.diffs import LineRange
from host_agent.link.account import HERE
from host_agent.link.tables import Row
from shared.names import Hash, Id, Millis, Name
from shared.payloads import Correspondent
from shared.status import Reason, Status


class ReviewNote(Edit, frozen=True, kw_only=True):
    """A note never changes. It has its own copy of the lines that it is on, so it outlasts its diff."""

    place: LineRange
    lines: tuple[str, ...]
    text: str
    artifact: str | None = None
    sha256: Hash  # of the diff


class Resolution(Edit, frozen=True, kw_only=True):
    """Someone has resolved or reopened the note with this id."""

    resolved: bool


class ReviewDelivery(Row, frozen=True, kw_only=True):
    """The message with this id carried some notes. Its sender's host keeps the status up to date."""

    task: Name
    notes: tuple[Id, ...]
    to: Correspondent
    to_host: str = HERE
    time: Millis
    status: Status
    reason: Reason | None = None
