"""Where things are on the board, and the lines between them."""

from collections.abc import Container, Iterable
from typing import Any

from msgspec.structs import replace

from host_agent.access.edits import adopt_rows, latest, stamp
from host_agent.access.party import Party
from host_agent.access.reach import Reach
from host_agent.features.notes.records import Gap, Spot, Tie
from host_agent.link.account import HERE
from host_agent.link.foreign import user_of
from host_agent.link.parts import LinkParts
from host_agent.link.tables import Tables
from host_agent.store.gap import gap_end
from shared import limits
from shared.errors import LongwireError

_LAST = "last"


class Layout:
    def __init__(self, tables: Tables, reach: Reach, network: LinkParts) -> None:
        self._spots = tables.table("spot", Spot)
        self._ties = tables.table("tie", Tie)
        self._gaps = tables.table("gap", Gap)
        self._reach = reach
        self._ties.listen(self._drop_if_removed)
        had = len(self.lines())
        self._note_gap(gap_end(network.database))
        if len(self.lines()) < had:
            network.events.announce(
                "lines_lapsed",
                "Agents have lost their lines to devices, because this host's database was restored or "
                "repaired. Draw those that you still want with `longwire board connect`.",
            )

    def spots(self) -> dict[str, Spot]:
        return latest(self._spots)

    def spot(self, id: str) -> Spot | None:
        return latest(spot for spot in self._spots if spot.id == id).get(id)

    def place(self, editor: Party, task: str, id: str, **changes: Any) -> Spot:
        """What `changes` leaves out stays as it is."""
        last = self.spot(id)
        edit = stamp(editor, last)
        return self._spots.put(replace(last or Spot(id=id, task=task, **edit), task=task, **changes, **edit))

    def lines(self) -> list[Tie]:
        return self._standing(self._ties)

    def lines_that_hold_here(self) -> list[Tie]:
        """A line gives an agent something to read or drive, so drawing one takes control of its host."""
        return self._standing(
            tie for tie in self._ties if tie.removed or self._reach.lets(tie.host, "control")
        )

    def line(self, source: str, target: str) -> Tie | None:
        return next((tie for tie in self.lines() if (tie.source, tie.target) == (source, target)), None)

    def tie(self, editor: Party, task: str, source: str, target: str, *, drives: bool) -> None:
        id = f"{source}:{target}"
        ours = sum(not user_of(tie.host) for tie in self.lines())
        if not self.line(source, target) and ours >= limits.BOARD_LINES:
            raise LongwireError(
                "too_many", f"An account has at most {limits.BOARD_LINES} lines. Remove some."
            )
        edit, gap = stamp(editor, latest(self._ties).get(id)), self._last_gap() if drives else None
        self._ties.put(Tie(id=id, task=task, source=source, target=target, gap=gap, **edit))

    def untie(self, editor: Party, line: Tie) -> None:
        self._ties.put(replace(line, removed=True, **stamp(editor, line)))

    def adopt(self, host: str) -> None:
        """Not the lines that it drew, which give rights. Those that it removed stay removed."""
        adopt_rows(self._spots, host)
        for gap in self._gaps.of_host(host):
            self._note_gap(gap.end)
        for tie in latest([*self._ties.of_host(host), *self._ties.own()]).values():
            if tie.removed:
                self._ties.put(replace(tie, host=HERE))

    def prune(self, before: int, existing: Container[str]) -> None:
        for spot in self._spots.own():
            if spot.time < before and spot.id not in existing:
                self._spots.remove(spot.id)
        newest = latest(self._ties)
        for tie in self._ties.own():
            is_alone = not any(other.id == tie.id and other != tie for other in self._ties)
            is_loose = tie.source not in existing or tie.target not in existing
            if tie.time < before and (is_loose or tie != newest[tie.id] or (tie.removed and is_alone)):
                self._ties.remove(tie.id)

    def _drop_if_removed(self, id: str) -> None:
        """A line must not come back if the host that removed it stops letting this one read."""
        if (own := self._ties.get(id)) and not own.removed:
            last = latest(tie for tie in self._ties if tie.id == id and not user_of(tie.host))[id]
            if last.removed:
                self._ties.remove(id)

    def _standing(self, ties: Iterable[Tie]) -> list[Tie]:
        """Any host may have taken any line away, so a gap on one ends every earlier line to a device."""
        gap = self._last_gap()
        drawn = (tie for tie in latest(ties).values() if not tie.removed)
        return [tie for tie in drawn if tie.gap is None or tie.gap >= gap]

    def _last_gap(self) -> int:
        return max((gap.end for gap in self._gaps), default=0)

    def _note_gap(self, end: int) -> None:
        own = self._gaps.get(_LAST)
        if end > (own.end if own else 0):
            self._gaps.put(Gap(id=_LAST, end=end))
