"""Telling a caller of the detached processes that stopped agents have left running."""

from collections.abc import Iterable

from host_agent.agents.card import Card
from host_agent.agents.registry import Registry


def what_is_left(cards: Iterable[Card], registry: Registry) -> str | None:
    """The command that it suggests has the agent's id, since another agent may have its name."""
    sentences = [
        f"{card.label} left running: {', '.join(map(str, card.left_running))}. "
        + (f"`longwire stop {card.id[:8]} --all` ends that too." if registry.get(card.id) else "")
        for card in cards
        if card.left_running
    ]
    return "\n".join(sentences).strip() or None
