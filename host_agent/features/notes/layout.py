"""Where things are on the board, and the lines between them."""

from collections.abc import Container, Iterable
from typing import TypedDict

from msgspec.structs import replace

from host_agent.access.edits import adopt_rows, latest, stamp
from host_agent.access.party import Party
from host_agent.access.reach import Reach
from host_agent.features.notes.records import BoardLine, LastRestore, Placement
from host_agent.link.account import HERE
from host_agent.link.foreign import user_of
from host_agent.link.tables import Tables
from host_agent.store.events import EventLog
from host_agent.store.follow_ups import FollowUp
from shared import limits
from shared.errors import LongwireError

DROP_REMOVED_LINE = FollowUp("drop_removed_line", str, "forget a line that another host removed")
LAPSE_DEVICE_LINES = FollowUp("lapse_device_lines", type(None), "end the lines to devices after a restore")

_LAST = "last"  # the id of each host's one `LastRestore`


class PlaceChange(TypedDict, total=False):
    x: int | None
    y: int | None
    width: int
    height: int
    group: str | None


class Layout:
    def __init__(self, tables: Tables, reach: Reach, events: EventLog, restored_at: int) -> None:
        self._placements = tables.table("spot", Placement)
        self._lines = tables.table("tie", BoardLine)
        self._restores = tables.table("gap", LastRestore)
        self._reach = reach
        self._events = events
        self._restored_at = restored_at
        self.line_changes = self._lines.changes

    def placements(self) -> dict[str, Placement]:
        return latest(self._placements)

    def placement(self, id: str) -> Placement | None:
        return latest(placement for placement in self._placements if placement.id == id).get(id)

    def place(self, editor: Party, task: str, id: str, changes: PlaceChange) -> Placement:
        """Fields that `changes` leaves out keep their values."""
        last = self.placement(id)
        edit = stamp(editor, last)
        return self._placements.put(
            replace(last or Placement(id=id, task=task, **edit), task=task, **changes, **edit)
        )

    def lines(self) -> list[BoardLine]:
        return _standing(self._lines, self._last_restore())

    def lines_that_hold_here(self) -> list[BoardLine]:
        """A line lets an agent read or drive something, so it holds only if its host may control this one."""
        heeded = (line for line in self._lines if line.removed or self._reach.lets(line.host, "control"))
        return _standing(heeded, self._last_restore())

    def line(self, source: str, target: str) -> BoardLine | None:
        return next((line for line in self.lines() if (line.source, line.target) == (source, target)), None)

    def draw(self, editor: Party, task: str, source: str, target: str, *, drives: bool) -> None:
        id = f"{source}:{target}"
        ours = sum(not user_of(line.host) for line in self.lines())
        if not self.line(source, target) and ours >= limits.BOARD_LINES:
            raise LongwireError(
                "too_many", f"An account has at most {limits.BOARD_LINES} lines. Remove some."
            )
        edit, gap = stamp(editor, latest(self._lines).get(id)), self._last_restore() if drives else None
        self._lines.put(BoardLine(id=id, task=task, source=source, target=target, gap=gap, **edit))

    def erase(self, editor: Party, line: BoardLine) -> None:
        self._lines.put(replace(line, removed=True, **stamp(editor, line)))

    def adopt(self, host: str) -> None:
        """Keep a departing host's placements and removals. The lines that it drew go, as they give rights."""
        adopt_rows(self._placements, host)
        for restore in self._restores.of_host(host):
            self._record_restore(restore.end)
        for line in latest([*self._lines.of_host(host), *self._lines.own()]).values():
            if line.removed:
                self._lines.put(replace(line, host=HERE))

    def prune(self, before: int, existing: Container[str]) -> None:
        for placement in self._placements.own():
            if placement.time < before and placement.id not in existing:
                self._placements.remove(placement.id)
        newest = latest(self._lines)
        for line in self._lines.own():
            is_alone = not any(other.id == line.id and other != line for other in self._lines)
            is_loose = line.source not in existing or line.target not in existing
            if line.time < before and (is_loose or line != newest[line.id] or (line.removed and is_alone)):
                self._lines.remove(line.id)

    def drop_if_removed(self, id: str) -> None:
        """Forget a line that another host removed, or it would come back if that host hid its rows."""
        if (own := self._lines.get(id)) and not own.removed:
            last = latest(line for line in self._lines if line.id == id and not user_of(line.host))[id]
            if last.removed:
                self._lines.remove(id)

    def lapse_device_lines(self) -> None:
        """Tell the other hosts that this one was restored, and the person if that has ended any lines."""
        if _standing(self._lines, self._published_restore()) != self.lines():
            self._events.announce(
                "lines_lapsed",
                "Agents have lost their lines to devices, because this host's database was restored or "
                "repaired. Draw those that you still want with `longwire board connect`.",
            )
        self._record_restore(self._restored_at)

    def _last_restore(self) -> int:
        return max(self._published_restore(), self._restored_at)

    def _published_restore(self) -> int:
        return max((restore.end for restore in self._restores), default=0)

    def _record_restore(self, end: int) -> None:
        own = self._restores.get(_LAST)
        if end > (own.end if own else 0):
            self._restores.put(LastRestore(id=_LAST, end=end))


def _standing(lines: Iterable[BoardLine], last_restore: int) -> list[BoardLine]:
    """A restored host may have forgotten a removal, so a restore ends every earlier line to a device."""
    drawn = (line for line in latest(lines).values() if not line.removed)
    return [line for line in drawn if line.gap is None or line.gap >= last_restore]
