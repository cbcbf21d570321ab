"""The commands about review notes."""

from host_agent.base.text import harmless, one_line
from host_agent.cli_support.calling import call
from host_agent.cli_support.output import Json, label
from host_agent.cli_support.parsing import Invocation
from host_agent.features.artifacts.cli import published


def run_review_diff(invocation: Invocation) -> int:
    return call(invocation, published)


def run_review_add(invocation: Invocation) -> int:
    return call(invocation, _note)


def run_review_list(invocation: Invocation) -> int:
    return call(invocation, lambda notes: "\n\n".join(map(_note, notes)) or "No review notes are open.")


def run_review_send(invocation: Invocation) -> int:
    def render(message: Json) -> str:
        count = len(message["notes"])
        return f"{message['kind']} {message['id']} with {count} note{'s' * (count > 1)} {_delivery(message)}"

    return call(invocation, render)


def run_review_resolve(invocation: Invocation) -> int:
    verb = "Reopened" if invocation.args["reopen"] else "Resolved"
    return call(invocation, lambda notes: f"{verb} {', '.join(note['id'][:8] for note in notes)}.")


def _note(note: Json) -> str:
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


def _delivery(delivery: Json) -> str:
    why = f" ({delivery['reason']})" if delivery["reason"] else ""
    return f"to {label(delivery['to'])}: {delivery['status']}{why}"
