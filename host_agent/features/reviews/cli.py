"""The commands about review notes."""

from __future__ import annotations

from host_agent.base.text import harmless, one_line
from host_agent.cli_support.calling import call
from host_agent.cli_support.output import label
from host_agent.cli_support.parsing import Invocation
from host_agent.cli_support.runners import runs, shows
from host_agent.features.artifacts.cli import published
from host_agent.features.reviews.commands import ReviewAdd, ReviewDiff, ReviewList, ReviewResolve, ReviewSend

TYPE_CHECKING = False
if TYPE_CHECKING:
    from host_agent.features.reviews.results import ReviewDeliveryView, ReviewNoteView, SentReview


def _sent(message: SentReview) -> str:
    count = len(message["notes"])
    return f"{message['kind']} {message['id']} with {count} note{'s' * (count > 1)} {_delivery(message)}"


def _resolve(invocation: Invocation[ReviewResolve]) -> int:
    verb = "Reopened" if invocation.args.reopen else "Resolved"
    return call(invocation, lambda notes: f"{verb} {', '.join(note['id'][:8] for note in notes)}.")


def _note(note: ReviewNoteView) -> str:
    lines = note["first"] if note["first"] == note["last"] else f"{note['first']}-{note['last']}"
    facts = [
        f"{note['id'][:8]} {note['path']}:{lines}{' (old)' if note['old'] else ''}",
        f"by {label(note['author'])}",
        "resolved" if note["resolved"] else "unresolved",
        *(["its diff has changed"] if note["outdated"] else []),
        *(f"sent {_delivery(each)}" for each in note["deliveries"]),
    ]
    marked = [
        f"{mark} {line}"
        for mark, text in ((">", "\n".join(note["lines"])), ("|", note["text"]))
        for line in harmless(text).split("\n")
    ]
    return "\n".join([one_line(", ".join(facts)), *marked])


def _delivery(delivery: ReviewDeliveryView | SentReview) -> str:
    why = f" ({delivery['reason']})" if delivery["reason"] else ""
    return f"to {label(delivery['to'])}: {delivery['status']}{why}"


RUNNERS = (
    shows(ReviewDiff, published),
    shows(ReviewAdd, _note),
    shows(ReviewList, lambda notes: "\n\n".join(map(_note, notes)) or "No review notes are open."),
    shows(ReviewSend, _sent),
    runs(ReviewResolve, _resolve),
)
