"""The board's rows. A host that changes something writes its own row for it, and the latest edit stands."""

from collections.abc import Iterable
from typing import Annotated, TypedDict, TypeVar

from msgspec import Meta
from msgspec.structs import replace

from host_agent.access.party import Party
from host_agent.base.clock import now
from host_agent.features.notes.text.versions import Version
from host_agent.link.account import HERE
from host_agent.link.tables import Row, Table
from shared.names import Id, Millis, Name, new_id
from shared.payloads import Correspondent

NOTE, GROUP, DEVICE = "note", "group", "device"
Coordinate = Annotated[int, Meta(ge=-1_000_000, le=1_000_000)]
Length = Annotated[int, Meta(ge=40, le=100_000)]


class Edit(Row, frozen=True, kw_only=True):
    task: Name
    by: Correspondent
    by_host: str = HERE
    time: Millis
    edit: Id  # settles a tie

    @property
    def editor(self) -> Party:
        return Party.at(self.by_host, self.by)


E = TypeVar("E", bound=Edit)


class Item(Edit, frozen=True, kw_only=True):
    """A note, a group or a device. Agents and plain terminals are on the board by their cards."""

    type: Name
    name: Name
    creator: Correspondent
    creator_host: str = HERE
    created_at: Millis
    deleted: bool = False
    saw: tuple[Id, ...] = ()  # the edits of its text that whoever deleted it knew of


class Text(Edit, frozen=True, kw_only=True):
    version: Version
    saves: tuple[str, ...] = ()  # digests of its host's latest edits from a base, so that a repeat is known


class Spot(Edit, frozen=True, kw_only=True):
    """Where an item or an agent is. In a group, it counts from the group's corner."""

    x: Coordinate | None = None
    y: Coordinate | None = None
    width: Length | None = None
    height: Length | None = None
    group: Id | None = None


class Tie(Edit, frozen=True, kw_only=True):
    """A line on the board. Its id is its two ends."""

    source: Id
    target: Id
    removed: bool = False
    gap: Millis | None = None  # for a line to a device: the account's last gap when it was drawn


class Gap(Row, frozen=True, kw_only=True):
    """Its host's database was restored or repaired, and may have forgotten that it took a line away."""

    end: Millis

    def told_to(self, outsider: str) -> Row:
        """Without it, lines that have lapsed would come back there."""
        return self


class Stamp(TypedDict):
    host: str
    by: Correspondent
    by_host: str
    time: int
    edit: str


def stamp(editor: Party, after: Edit | None) -> Stamp:
    """The fields that make an edit later than the one that it follows, whatever the clocks say."""
    time = max(now(), after.time + 1 if after else 0)
    return Stamp(host=HERE, by=editor.correspondent, by_host=editor.host, time=time, edit=new_id())


def latest(rows: Iterable[E]) -> dict[str, E]:
    return {row.id: row for row in sorted(rows, key=lambda row: (row.time, row.edit))}


def adopt_rows(table: Table[E], host: str) -> None:
    """Make a host's edits this one's, where they are the later."""
    for row in latest([*table.of_host(host), *table.own()]).values():
        table.put(replace(row, host=HERE))
