"""Which states of an agent need its person, and how each is put to them."""

from typing import Literal

from host_agent.agents.card import Card
from shared.status import AgentStatus

Trouble = Literal["blocked", "paused", "crashed"]


def trouble_of(card: Card) -> Trouble | None:
    if card.status is AgentStatus.BLOCKED:
        return "blocked"
    if card.status is AgentStatus.PAUSED:
        return "paused"
    if card.status is AgentStatus.EXITED and not card.stopped and card.exit_code != 0:
        return "crashed"
    return None


def describe_trouble(card: Card, name: str) -> str:
    return {
        "blocked": f"{name} is blocked at a dialog ({card.dialog}). `longwire read {name}` shows it.",
        "paused": f"{name} is paused at a usage limit.",
        "crashed": f"{name} has crashed. See `longwire read {name}`, then `longwire resume {name}`.",
    }[trouble_of(card) or "crashed"]
