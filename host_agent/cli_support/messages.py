"""A message as text, with its body."""

from __future__ import annotations

from host_agent.cli_support.output import author

TYPE_CHECKING = False
if TYPE_CHECKING:
    from host_agent.operations.results import MessageView


def message_text(message: MessageView) -> str:
    """Every line of the body is marked, so that it can't pass for another message."""
    lines = [f"{message['kind'].capitalize()} {message['id']} from {author(message['from'])}:"]
    lines += [f"| {line}" for line in message.get("body", "").splitlines()]
    lines += filter(None, [message.get("caution")])
    if message["kind"] == "request":
        lines.append(f"To answer, run: longwire reply {message['id']} 'your answer'")
    return "\n".join(lines)
