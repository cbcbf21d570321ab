"""Notes, groups and devices: which exist, what they are called, and what the notes say."""

import hashlib
from collections import defaultdict

from msgspec.structs import replace

from host_agent.access.edits import Edit, adopt_rows, latest, stamp
from host_agent.access.party import Party
from host_agent.base.clock import now
from host_agent.base.spelling import did_you_mean
from host_agent.features.notes.records import DEVICE, BoardItem, NoteText
from host_agent.features.notes.text import versions as text
from host_agent.link.account import HERE, Account
from host_agent.link.foreign import user_of
from host_agent.link.tables import Tables
from host_agent.store.database import Database
from shared import limits
from shared.codec import encode
from shared.errors import LongwireError
from shared.feed import MAX_VALUE
from shared.names import check_name, new_id

_COUNTS_FROM = 1_790_000_000  # a line's count is at least the seconds since this time; see `text.edit`
_TOMBSTONES, _SAVES = 200, 8  # how many of each a row remembers


class BoardItems:
    def __init__(self, tables: Tables, account: Account, database: Database) -> None:
        self._items = tables.table("item", BoardItem)
        self._texts = tables.table("text", NoteText)
        self.changes = self._items.changes
        self._account = account
        self._transaction = database.transaction

    def all(self) -> dict[str, BoardItem]:
        """By id, oldest first. If hosts that were apart gave two items one name, one gets a suffix."""
        edits = defaultdict(set)
        for row in self._texts:
            edits[row.id].add(row.edit)
        # A note stays if it has an edit that the host which deleted it had not seen.
        live = [
            item for item in latest(self._items).values() if not item.deleted or edits[item.id] - {*item.saw}
        ]
        found, taken = {}, set()
        # Another account can't see a device, and must not take its name.
        devices = {(item.task, item.name) for item in live if item.type == DEVICE}
        for item in sorted(live, key=lambda item: (item.created_at, item.id)):
            place = (item.task, item.name)
            is_taken = place in taken or (place in devices and item.type != DEVICE)
            name = f"{item.name[:27]}-{item.id[:4]}" if is_taken else item.name
            taken.add((item.task, name))
            found[item.id] = replace(item, name=name)
        return found

    def of_task(self, task: str) -> dict[str, BoardItem]:
        """The Task's items, by name."""
        return {item.name: item for item in self.all().values() if item.task == task}

    def find(self, task: str, name: str, type: str | None = None) -> BoardItem:
        items = {name: item for name, item in self.of_task(task).items() if type in (None, item.type)}
        name = name.removeprefix("#")
        if item := items.get(name) or next((item for item in items.values() if item.id == name), None):
            return item
        hint = did_you_mean(name, items, "`longwire board show` lists what it has.")
        raise LongwireError("unknown_item", f"The Task {task} has no {type or 'item'} {name[:40]!r}. {hint}")

    def add(self, creator: Party, task: str, type: str, name: str) -> BoardItem:
        self._check_free(task, name, type)
        if sum(not user_of(item.host) for item in self.all().values()) >= limits.BOARD_ITEMS:
            raise LongwireError(
                "too_many", f"An account has at most {limits.BOARD_ITEMS} items. Delete some."
            )
        item = BoardItem(
            id=new_id(),
            task=task,
            type=type,
            name=name,
            creator=creator.correspondent,
            creator_host=creator.host,
            created_at=now(),
            **stamp(creator, None),
        )
        return self._items.put(item)

    def rename(self, editor: Party, item: BoardItem, name: str) -> BoardItem:
        if name != item.name:
            self._check_free(item.task, name, item.type)
        return self._items.put(replace(item, name=name, deleted=False, saw=(), **stamp(editor, item)))

    def delete(self, editor: Party, item: BoardItem) -> None:
        saw = tuple(row.edit for row in self._rows_of(item))
        self._items.put(replace(item, deleted=True, saw=saw, **stamp(editor, item)))

    def text_of(self, item: BoardItem) -> str:
        return text.merge(row.version for row in self._rows_of(item)).text

    def read(self, notes: list[BoardItem]) -> list[tuple[str, Edit]]:
        """The text and the last edit of each."""
        rows: dict[tuple[str, str], list[NoteText]] = {(note.id, note.task): [] for note in notes}
        for row in self._texts:
            rows.get((row.id, row.task), []).append(row)
        return [
            (text.merge(row.version for row in own).text, latest(own).get(note.id, note))
            for note, own in zip(notes, rows.values(), strict=True)
        ]

    def write(self, editor: Party, item: BoardItem, new: str, *, base: str | None = None) -> None:
        _check_size(new)
        _check_size(base or "", slack=4)
        rows = self._rows_of(item)
        version = text.merge(row.version for row in rows)
        saves = own.saves if (own := self._texts.get(item.id)) else ()
        if base is not None:
            save = hashlib.sha256(encode([base, new])).hexdigest()[:16]
            if save in saves and base != version.text:
                return
            saves = (*saves, save)[-_SAVES:]
        floor = max(now() // 1000 - _COUNTS_FROM, 0)
        version = text.edit(version, new, self._account.keys.host_id[:8], floor, base=base)
        edit = stamp(editor, latest(rows).get(item.id))
        if not (row := _fitted(NoteText(id=item.id, task=item.task, version=version, saves=saves, **edit))):
            raise _too_long()
        self._texts.put(row)

    def adopt(self, host: str) -> None:
        """Copy a departing host's items and texts into this host's rows, so that they stay."""
        with self._transaction():
            adopt_rows(self._items, host)
            for row in self._texts.of_host(host):
                rows = [row, *filter(None, [self._texts.get(row.id)])]
                version = text.merge(each.version for each in rows)
                if merged := _fitted(replace(latest(rows)[row.id], host=HERE, version=version)):
                    self._texts.put(merged)

    def prune(self, before: int) -> None:
        """A deletion is forgotten last, once no other host has a row that it would uncover."""
        live = self.all()
        for item in latest(self._items).values():
            if item.id not in live and item.time < before:
                self._texts.remove(item.id)
                others = [
                    row for row in (*self._items, *self._texts) if row.id == item.id and row.edit != item.edit
                ]
                own = self._items.get(item.id)
                if own and (own.edit != item.edit or not others):
                    self._items.remove(item.id)

    def _rows_of(self, item: BoardItem) -> list[NoteText]:
        return [row for row in self._texts if (row.id, row.task) == (item.id, item.task)]

    def _check_free(self, task: str, name: str, type: str) -> None:
        if other := self.of_task(task).get(check_name(name, f"a {type}")):
            raise LongwireError(
                "name_taken", f"The Task {task} has a {other.type} named {name}. Choose another name."
            )


def _fitted(row: NoteText) -> NoteText | None:
    """The row with as many tombstones as fit in a record. None if the text alone is too long."""
    rows = (replace(row, version=row.version.with_tombstones(most)) for most in range(_TOMBSTONES, -1, -20))
    return next((each for each in rows if len(encode(each)) < MAX_VALUE), None)


def _check_size(note: str, slack: int = 1) -> None:
    if len(note.encode()) > slack * limits.MAX_NOTE or note.count("\n") >= slack * limits.MAX_NOTE_LINES:
        raise _too_long()


def _too_long() -> LongwireError:
    return LongwireError(
        "too_large",
        f"A note has at most {limits.MAX_NOTE // limits.KIB} KiB and {limits.MAX_NOTE_LINES} lines. "
        "Split it, or publish it as an artifact.",
    )
