"""A transcript as callers get it: live from its own host, or from the copy while that host is offline."""

from host_agent.agents.card import CHAT, Card
from host_agent.agents.chat.copies import Copies
from host_agent.base.clock import rfc3339
from host_agent.operations.call import Answer
from host_agent.transcripts.entry import Entry


def live(entries: list[Entry]) -> Answer:
    return Answer({"entries": list(map(_shown, entries)), "source": "live"})


def synced(copies: Copies, card: Card, last: int | None) -> Answer | None:
    """None if this host has no copy."""
    if card.interface != CHAT or (copy := copies.of(card)) is None:
        return None
    entries = copy.entries if last is None else copy.entries[max(len(copy.entries) - last, 0) :]
    truncated = not copy.has_start and len(entries) != last
    hint = f"The host of {card.label} is out of reach. This is a synced copy, which can lag behind."
    if truncated:
        hint += " It has only the latest entries; ask again for the rest when that host is back."
    result = {"entries": list(map(_shown, entries)), "source": "synced", "truncated": truncated, "hint": hint}
    return Answer(result, hint=hint)


def _shown(entry: Entry) -> dict[str, str | None]:
    time = rfc3339(int(entry.time * 1000)) if entry.time else None
    return {"role": entry.role, "text": entry.text, "time": time}
