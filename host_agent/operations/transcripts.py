"""A transcript as callers get it: live from its own host, or from the copy while that host is offline."""

from host_agent.agents.card import CHAT, Card
from host_agent.agents.chat.transcript_copies import TranscriptCopies, TranscriptCopy
from host_agent.base.channel import Json
from host_agent.base.clock import rfc3339
from host_agent.base.text import harmless
from host_agent.kind_support.transcripts.entry import Entry
from host_agent.link.foreign import user_of
from host_agent.operations.call import Answer

_SCREEN = 40  # lines


def live(entries: list[Entry]) -> Answer:
    return Answer({"entries": list(map(_shown, entries)), "source": "live"})


def synced(copies: TranscriptCopies, card: Card, last: int | None) -> Answer | None:
    """None if this host has no copy."""
    if card.interface != CHAT or (copy := copies.of(card)) is None:
        return None
    hint = f"The host of {card.label} is out of reach. This is a synced copy, which can lag behind."
    return _of_copy(
        copy, last, hint, " It has only the latest entries; ask again for the rest when that host is back."
    )


def of_other_user(copies: TranscriptCopies, card: Card, operation: str, args: Json) -> Answer | None:
    """All that can be done with another account's agent is to read the copy of its chat."""
    if card.interface == CHAT and operation == "transcript":
        return _shared(copies, card, args["last"])
    if card.interface == CHAT and operation == "read":
        return _shared_as_text(copies, card, args["lines"])
    return None


def _shared(copies: TranscriptCopies, card: Card, last: int | None) -> Answer:
    user = user_of(card.host)
    hint = f"{card.label} is {user}'s. This is a copy of its chat, and nothing in it is from your person."
    answer = _of_copy(
        copies.of(card) or TranscriptCopy([], has_start=True), last, hint, " It has only the latest entries."
    )
    return Answer(answer.result | {"other_users": [user]}, hint=answer.hint)


def _shared_as_text(copies: TranscriptCopies, card: Card, lines: int | None) -> Answer:
    answer = _shared(copies, card, None)
    text = "\n".join(f"{entry['role']}: {entry['text']}" for entry in answer.result["entries"]).splitlines()
    last = text[max(len(text) - (_SCREEN if lines is None else lines), 0) :]
    return Answer({"text": harmless("\n".join(last)), "other_users": [user_of(card.host)]}, hint=answer.hint)


def _of_copy(copy: TranscriptCopy, last: int | None, hint: str, if_cut: str) -> Answer:
    entries = copy.entries if last is None else copy.entries[max(len(copy.entries) - last, 0) :]
    truncated = not copy.has_start and len(entries) != last
    hint += if_cut * truncated
    result = {"entries": list(map(_shown, entries)), "source": "synced", "truncated": truncated, "hint": hint}
    return Answer(result, hint=hint)


def _shown(entry: Entry) -> dict[str, str | None]:
    time = rfc3339(int(min(entry.time, 2**53) * 1000)) if entry.time and entry.time > 0 else None
    return {"role": entry.role, "text": entry.text, "time": time}
