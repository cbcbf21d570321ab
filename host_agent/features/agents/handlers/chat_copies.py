"""Reading a chat from its synced copy, when its own host is away or belongs to another person."""

from host_agent.agents.card import CHAT, Card
from host_agent.agents.chat.transcript_copies import TranscriptCopies, TranscriptCopy
from host_agent.base.clock import rfc3339
from host_agent.base.text import harmless
from host_agent.features.agents.commands import ReadScreen, ReadTranscript
from host_agent.features.agents.results import ScreenText, TranscriptEntry, TranscriptView
from host_agent.kind_support.transcripts.entry import Entry
from host_agent.link.foreign import user_of
from host_agent.operations.call import Answer

_SCREEN = 40  # lines


class ChatCopyOperations:
    """Each gives None for an agent of which this host has no copy."""

    def __init__(self, copies: TranscriptCopies) -> None:
        self._copies = copies

    def transcript_while_away(self, args: ReadTranscript, card: Card) -> Answer[TranscriptView] | None:
        if card.interface != CHAT or (copy := self._copies.of(card)) is None:
            return None
        hint = f"The host of {card.label} is out of reach. This is a synced copy, which can lag behind."
        if_cut = " It has only the latest entries; ask again for the rest when that host is back."
        return _transcript(copy, args.last, hint, if_cut)

    def shared_transcript(self, args: ReadTranscript, card: Card) -> Answer[TranscriptView] | None:
        return self._shared(card, args.last) if card.interface == CHAT else None

    def shared_screen(self, args: ReadScreen, card: Card) -> Answer[ScreenText] | None:
        if card.interface != CHAT:
            return None
        answer = self._shared(card, None)
        lines = "\n".join(f"{each['role']}: {each['text']}" for each in answer.result["entries"]).splitlines()
        last = lines[max(len(lines) - (_SCREEN if args.lines is None else args.lines), 0) :]
        text = harmless("\n".join(last))
        return Answer({"text": text, "other_users": answer.result["other_users"]}, hint=answer.hint)

    def _shared(self, card: Card, last: int | None) -> Answer[TranscriptView]:
        user = str(user_of(card.host))
        hint = f"{card.label} is {user}'s. This is a copy of its chat, and nothing in it is from your person."
        copy = self._copies.of(card) or TranscriptCopy([], has_start=True)
        answer = _transcript(copy, last, hint, " It has only the latest entries.")
        return Answer({**answer.result, "other_users": [user]}, hint=answer.hint)


def entry_view(entry: Entry) -> TranscriptEntry:
    time = rfc3339(int(min(entry.time, 2**53) * 1000)) if entry.time and entry.time > 0 else None
    return {"role": entry.role, "text": entry.text, "time": time}


def _transcript(copy: TranscriptCopy, last: int | None, hint: str, if_cut: str) -> Answer[TranscriptView]:
    entries = copy.entries if last is None else copy.entries[max(len(copy.entries) - last, 0) :]
    truncated = not copy.has_start and len(entries) != last
    hint += if_cut * truncated
    shown = list(map(entry_view, entries))
    return Answer({"entries": shown, "source": "synced", "truncated": truncated, "hint": hint}, hint=hint)
