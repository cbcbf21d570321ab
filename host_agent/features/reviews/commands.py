"""The operations about review notes."""

from __future__ import annotations

from host_agent.base import arg
from host_agent.base.arguments import TASK
from host_agent.base.spec import CONTROL, HOST, MESSAGING, PERSON, READING, Operation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from host_agent.features.artifacts.results import ArtifactView
    from host_agent.features.reviews.results import ParsedDiff, ReviewNoteView, SentReview
    from host_agent.operations.results import Nothing


class ReviewDiff(Operation["ArtifactView"], name="review_diff", does=CONTROL, example="parser"):
    """Publish the changes in a job's worktree as a diff artifact, to put notes on."""

    job: str = arg.text("JOB", "its id, or its child's name")
    task: str | None = TASK


class ReviewAdd(
    Operation["ReviewNoteView"],
    name="review_add",
    does=MESSAGING,
    example='src/parse.py:40-42 "This drops the last token" --artifact parser.diff',
):
    """Put a note on lines of a diff: an artifact, or one given as text."""

    place: str = arg.text("PLACE", "PATH:LINE or PATH:FIRST-LAST, as numbered in the new file")
    text: str = arg.text("NOTE", "the note")
    body: bytes = arg.body("DIFF", "a unified diff", default=b"")
    artifact: str | None = arg.text("--artifact NAME", "the diff artifact", default=None)
    old: bool = arg.flag("--old", "number by the old file, for removed lines")
    seen: str | None = arg.text("--seen SHA256", "only if the diff still has this hash", default=None)
    task: str | None = TASK


class ReviewList(Operation["list[ReviewNoteView]"], name="review_list", does=READING):
    """List a Task's unresolved review notes."""

    all: bool = arg.flag("--all", "the resolved ones too")
    task: str | None = TASK


class ReviewSend(
    Operation["SentReview"], name="review_send", does=MESSAGING, example="parser --note 3f9a12c4"
):
    """Hand review notes to an agent, as one message."""

    target: str = arg.text("TARGET", "an agent: name, name@host, id or self")
    note: list[str] = arg.texts("--note ID", "this note; by default all that are unresolved and unsent")
    ask: bool = arg.flag("--ask", "ask for a reply")
    task: str | None = TASK


class ReviewResolve(
    Operation["list[ReviewNoteView]"], name="review_resolve", does=MESSAGING, example="3f9a12c4"
):
    """Mark review notes as resolved."""

    notes: list[str] = arg.texts("ID", "their ids", required=True)
    reopen: bool = arg.flag("--reopen", "mark them as unresolved")
    task: str | None = TASK


class ReviewFiles(Operation["ParsedDiff"], name="review_files", does=READING, who=PERSON, internal=True):
    """A diff artifact's files and lines, numbered as for a note."""

    artifact: str = arg.text()
    task: str | None = TASK


class GiveDiff(Operation["Nothing"], name="give_diff", does=CONTROL, who=HOST):
    """Send a job's changes."""

    data: str = arg.record()  # the job's id
