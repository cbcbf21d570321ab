"""Where things are on the board, and the lines between them."""

from collections.abc import Container

from msgspec.structs import replace

from host_agent.access.party import Party
from host_agent.access.reach import Reach
from host_agent.board.records import Spot, Tie, adopt_rows, latest, stamp
from host_agent.link.account import HERE
from host_agent.link.tables import Tables
from shared import limits
from shared.errors import LongwireError


class Layout:
    def __init__(self, tables: Tables, reach: Reach) -> None:
        self._spots = tables.table("spot", Spot)
        self._ties = tables.table("tie", Tie)
        self._reach = reach

    def spots(self) -> dict[str, Spot]:
        return latest(self._spots)

    def place(
        self, editor: Party, task: str, id: str, x: int | None, y: int | None, group: str | None
    ) -> Spot:
        return self._spots.put(
            Spot(id=id, task=task, x=x, y=y, group=group, **stamp(editor, self.spots().get(id)))
        )

    def lines(self) -> list[Tie]:
        return [tie for tie in latest(self._ties).values() if not tie.removed]

    def lines_that_hold_here(self) -> list[Tie]:
        """A line gives an agent something to read or drive, so drawing one takes control of its host."""
        heeded = (tie for tie in self._ties if tie.removed or self._reach.lets(tie.host, "control"))
        return [tie for tie in latest(heeded).values() if not tie.removed]

    def line(self, source: str, target: str) -> Tie | None:
        return next((tie for tie in self.lines() if (tie.source, tie.target) == (source, target)), None)

    def tie(self, editor: Party, task: str, source: str, target: str, *, removed: bool = False) -> Tie:
        id = f"{source}:{target}"
        if not removed and not self.line(source, target) and len(self.lines()) >= limits.BOARD_LINES:
            raise LongwireError(
                "too_many", f"An account has at most {limits.BOARD_LINES} lines. Remove some."
            )
        edit = stamp(editor, latest(self._ties).get(id))
        return self._ties.put(Tie(id=id, task=task, source=source, target=target, removed=removed, **edit))

    def adopt(self, host: str) -> None:
        """Not the lines that it drew, which give rights. Those that it removed stay removed."""
        adopt_rows(self._spots, host)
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
