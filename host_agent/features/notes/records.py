"""The board's rows. A host that changes something writes its own row for it, and the latest edit stands."""

from typing import Annotated

from msgspec import Meta

from host_agent.access.edits import Edit
from host_agent.features.notes.text.versions import Version
from host_agent.link.account import HERE
from host_agent.link.tables import Row
from shared.names import Id, Millis, Name
from shared.payloads import Correspondent

NOTE, GROUP, DEVICE = "note", "group", "device"
Coordinate = Annotated[int, Meta(ge=-1_000_000, le=1_000_000)]
Length = Annotated[int, Meta(ge=40, le=100_000)]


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
