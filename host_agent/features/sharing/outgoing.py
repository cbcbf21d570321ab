"""What this host tells another account: its own part of one Task, and nothing else."""

import hashlib
import hmac
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Raw
from msgspec.structs import replace

from host_agent.access.edits import Edit
from host_agent.agents.card import CHAT, Card
from host_agent.agents.parts import AgentParts
from host_agent.agents.shares import Share
from host_agent.features.artifacts.records import Artifact, id_of
from host_agent.features.notes.items import BoardItems
from host_agent.features.notes.records import GROUP, NOTE, BoardItem, BoardLine, NoteText
from host_agent.features.notes.text.versions import merge
from host_agent.features.office.account_history import AccountHistory
from host_agent.features.office.moments import AgentMoment, MessageMoment, Moment, RetractionMoment
from host_agent.features.sharing import records
from host_agent.features.sharing.records import UNNAMED
from host_agent.link.account import HERE, Account
from host_agent.link.foreign import share_of, user_of
from shared import limits
from shared.codec import encode
from shared.payloads import PERSON, Correspondent

_REMEMBERED = 10_000  # messages, in case one is retracted
_UNSEEN = Correspondent("0" * 32, "someone-else", "agent")


class Outgoing:
    """`touch(key)` is told of each record that has changed."""

    def __init__(
        self,
        crew: AgentParts,
        items: BoardItems,
        account_history: AccountHistory,
        account: Account,
        touch: Callable[[str], None],
    ) -> None:
        self._crew = crew
        self._items = items
        self._account_history = account_history
        self._account = account
        self._touch = touch
        self._values: dict[str, object] = {}
        self._past: deque[tuple[str, bytes]] = deque()
        self._past_size = 0
        self._place: int | None = None
        self._told: dict[str, None] = {}  # the agents and messages that the past has named

    def keys(self) -> list[str]:
        return list(self._values)

    def value_of(self, key: str) -> object | None:
        sort, _, rest = key.partition(":")
        if sort == records.CHAT_PAGE and key in self._values:
            return self._crew.transcript_copies.page(rest)
        return self._values.get(key)

    def refresh(self, share: Share, contents: dict[str, records.Content], *, may_tell: bool) -> bool:
        """Whether there may be more of the past to read."""
        values: dict[str, object] = dict(self._members(share))
        has_more = False
        if may_tell:
            shown = self._shown(share)
            has_more = self._read_past(shown)
            values |= self._agents(shown) | dict(self._rows(share, shown))
            values |= {f"{records.CONTENT}:{edit}": content for edit, content in contents.items()}
            values |= {key: Raw(page) for key, page in self._past}
        before, self._values = self._values, values
        for key in before | values:
            if before.get(key) != values.get(key):
                self._touch(key)
        return has_more

    def _shown(self, share: Share) -> dict[str, Card]:
        """The Task's agents on all our hosts, but not those that are hidden."""
        return {
            card.id: card
            for card in self._crew.directory.cards()
            if card.task == share.task and not card.hidden
        }

    def _members(self, share: Share) -> Iterator[tuple[str, records.Member]]:
        for other in self._crew.tasks.shares.all().values() if share.role == "owner" else ():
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
                    f"{records.CHAT_PAGE}:{key}": end
                    for key, end in self._crew.transcript_copies.ends(card.id)
                }
        return values

    def _rows(self, share: Share, shown: dict[str, Card]) -> Iterator[tuple[str, Edit]]:
        items = (item for item in self._items.all().values() if item.type in (NOTE, GROUP))
        nodes = {item.id for item in items if item.task == share.task} | shown.keys()
        tables = {
            name: [row for row in self._crew.tables[name] if row.task == share.task]
            for name in records.TABLES
        }
        theirs = {row.id for rows in tables.values() for row in rows if share_of(row.host) == share.id}
        for name, rows in tables.items():
            for row in _own_texts(rows) if name == "text" else (row for row in rows if row.host == HERE):
                # What we have kept from an earlier share with them, they have kept too.
                if user_of(row.by_host) != share.user and _is_told(row, nodes, theirs, share.made_at):
                    # The relay sees the key, and an artifact's id is its name.
                    alias = hmac.digest(self._account.keys.signer.seed, encode([share.id, row.id]), "sha256")
                    yield f"{name}:{alias[:16].hex()}", _bare_row(row, shown)

    def _read_past(self, shown: dict[str, Card]) -> bool:
        start = self._account_history.recent_start() if self._place is None else self._place
        pages, self._place = self._account_history.pages_after(
            start, lambda moment: self._bare_moment(moment, shown)
        )
        for number, page in enumerate(pages):
            self._past.append((f"{records.PAST}:{self._place}:{number}", page))
            self._past_size += len(page) + records.OVERHEAD
        while self._past_size > limits.SHARED_PAST_BYTES:
            self._past_size -= len(self._past.popleft()[1]) + records.OVERHEAD
        return self._place != start

    def _bare_moment(self, moment: Moment, shown: dict[str, Card]) -> Moment | None:
        if isinstance(moment, AgentMoment) and moment.value and moment.id in shown:
            figure = records.bare_figure(moment.value, UNNAMED)
            moment = replace(
                moment, value=replace(figure, parent=figure.parent if figure.parent in shown else None)
            )
        elif isinstance(moment, MessageMoment):
            agents = {moment.sender.id, moment.receiver.id} - {PERSON}
            if not agents or not agents <= shown.keys():
                return None
            moment = records.bare_message(moment, UNNAMED)
        else:
            is_an_end = isinstance(moment, RetractionMoment) or (
                isinstance(moment, AgentMoment) and not moment.value
            )
            return moment if is_an_end and moment.id in self._told else None
        self._told[moment.id] = None
        if len(self._told) > _REMEMBERED:
            del self._told[next(iter(self._told))]
        return moment


def _is_told(row: Edit, nodes: set[str], theirs: set[str], since: int) -> bool:
    """Of a deleted thing they get at most the deletion, unless they have a row of it.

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
    """Without the lines that another of our hosts has deleted since."""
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
