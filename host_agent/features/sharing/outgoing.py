"""What this host tells another account: its own part of one Task, and nothing else."""

import hashlib
import hmac
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Raw
from msgspec.structs import replace

from host_agent.access.edits import Edit
from host_agent.agents.card import CHAT, Card
from host_agent.agents.chat.transcript_copies import TranscriptCopies
from host_agent.agents.directory import Directory
from host_agent.agents.shares import Share, Shares
from host_agent.features.artifacts.records import Artifact, id_of
from host_agent.features.notes.items import BoardItems
from host_agent.features.notes.records import GROUP, NOTE, BoardItem, BoardLine, NoteText
from host_agent.features.notes.text.versions import merge
from host_agent.features.sharing import records
from host_agent.features.sharing.outgoing_past import OutgoingPast
from host_agent.features.sharing.records import UNNAMED
from host_agent.features.sharing.rules import ShareRules
from host_agent.features.sharing.uploads import Uploads
from host_agent.link.account import HERE, Account
from host_agent.link.foreign import share_of, user_of
from host_agent.link.tables import Tables
from shared.codec import encode
from shared.payloads import PERSON, Correspondent

_UNSEEN = Correspondent("0" * 32, "someone-else", "agent")


class OutgoingRecords:
    def __init__(
        self,
        shares: Shares,
        directory: Directory,
        tables: Tables,
        items: BoardItems,
        transcript_copies: TranscriptCopies,
        past: OutgoingPast,
        uploads: Uploads,
        rules: ShareRules,
        account: Account,
    ) -> None:
        self._shares = shares
        self._directory = directory
        self._tables = tables
        self._items = items
        self._transcript_copies = transcript_copies
        self._past = past
        self._uploads = uploads
        self._rules = rules
        self._account = account
        self._values: dict[str, object] = {}

    def keys(self) -> list[str]:
        return list(self._values)

    def value_of(self, key: str) -> object | None:
        sort, _, rest = key.partition(":")
        if sort == records.CHAT_PAGE and key in self._values:
            return self._transcript_copies.page(rest)
        return self._values.get(key)

    def refresh(self, share: Share, epoch: str, touch: Callable[[str], None]) -> bool:
        """Call `touch` with the key of each record that changed. Returns whether more of the past waits."""
        values: dict[str, object] = dict(self._members(share))
        has_more = False
        if self._rules.may_tell(share):
            contents = self._uploads.of(share, epoch)
            shown = self._shown(share)
            has_more = self._past.read(shown)
            values |= self._agents(shown) | dict(self._rows(share, shown))
            values |= {f"{records.CONTENT}:{edit}": content for edit, content in contents.items()}
            values |= {key: Raw(page) for key, page in self._past.pages}
        before, self._values = self._values, values
        for key in before | values:
            if before.get(key) != values.get(key):
                touch(key)
        return has_more

    def _shown(self, share: Share) -> dict[str, Card]:
        """The Task's agents on all our hosts, but not those that are hidden."""
        return {
            card.id: card for card in self._directory.cards() if card.task == share.task and not card.hidden
        }

    def _members(self, share: Share) -> Iterator[tuple[str, records.Member]]:
        for other in self._shares.all().values() if share.role == "owner" else ():
            is_another = other.task == share.task and other.role == "owner" and other.account != share.account
            if is_another and other.account and other.user:
                id = hashlib.sha256(encode(sorted((share.id, other.id)))).hexdigest()[:32]
                is_editor, has_ended = other.their_role == "editor", other.state == "ended"
                if not has_ended or other.time >= share.made_at:
                    yield (
                        f"{records.MEMBER}:{id}",
                        records.Member(id, other.account, other.user, is_editor, has_ended),
                    )

    def _agents(self, shown: dict[str, Card]) -> dict[str, object]:
        values: dict[str, object] = {}
        for card in (card for card in shown.values() if card.host == HERE):
            parent = card.parent if card.parent in shown else None
            values[f"{records.AGENT}:{card.id}"] = replace(
                records.bare_card(card, UNNAMED, UNNAMED), parent=parent
            )
            if card.interface == CHAT:
                values |= {
                    f"{records.CHAT_PAGE}:{key}": end for key, end in self._transcript_copies.ends(card.id)
                }
        return values

    def _rows(self, share: Share, shown: dict[str, Card]) -> Iterator[tuple[str, Edit]]:
        items = (item for item in self._items.all().values() if item.type in (NOTE, GROUP))
        nodes = {item.id for item in items if item.task == share.task} | shown.keys()
        tables = {
            name: [row for row in self._tables[name] if row.task == share.task] for name in records.TABLES
        }
        theirs = {row.id for rows in tables.values() for row in rows if share_of(row.host) == share.id}
        for name, rows in tables.items():
            for row in _own_texts(rows) if name == "text" else (row for row in rows if row.host == HERE):
                # What we have kept from an earlier share with them, they have kept too.
                if user_of(row.by_host) != share.user and _is_told(row, nodes, theirs, share.made_at):
                    # The relay sees the key, and an artifact's id is its name.
                    alias = hmac.digest(self._account.keys.signer.seed, encode([share.id, row.id]), "sha256")
                    yield f"{name}:{alias[:16].hex()}", _bare_row(row, shown)


def _is_told(row: Edit, nodes: set[str], theirs: set[str], since: int) -> bool:
    """Of a deleted thing the other account gets only the deletion, unless it has a row of it.

    Then they get ours too, or they would forget their deletion while it still covers something.
    """
    if isinstance(row, Artifact):
        return not row.attached and (not row.deleted or row.time >= since or row.id in theirs)
    if isinstance(row, BoardItem) and row.type in (NOTE, GROUP):
        return row.id in nodes or row.id in theirs or (row.deleted and row.time >= since)
    if isinstance(row, BoardLine):
        return {row.source, row.target} <= nodes
    return row.id in nodes or (isinstance(row, NoteText) and row.id in theirs)


def _own_texts(rows: list[NoteText]) -> Iterator[NoteText]:
    """This host's texts, without the lines that another of our hosts has deleted since."""
    by_note = defaultdict(list)
    for row in rows:
        if not user_of(row.host):
            by_note[row.id].append(row.version)
    for row in (row for row in rows if row.host == HERE):
        if len(by_note[row.id]) == 1:
            yield row
        else:
            yield replace(row, version=row.version.with_only(merge(by_note[row.id]).lines))


def _bare_row(row: Edit, shown: dict[str, Card]) -> Edit:
    """Whoever wrote it from outside the Task stays unnamed."""
    changes: dict[str, Any] = {"task": UNNAMED}
    for field in ("by", "creator") if isinstance(row, BoardItem) else ("by",):
        who, host = getattr(row, field), getattr(row, f"{field}_host")
        if user_of(host) or not (who.id == PERSON or who.id in shown):
            changes |= {field: _UNSEEN, f"{field}_host": HERE}
    if isinstance(row, Artifact):
        changes |= {"id": id_of(UNNAMED, row.name), "copy": None}
    return replace(row, **changes)
