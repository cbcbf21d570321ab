"""Rows that any host may edit. Each host writes its own row for an id, and the latest edit stands."""

from collections.abc import Iterable
from typing import TypedDict, TypeVar

from msgspec.structs import replace

from host_agent.access.party import Party
from host_agent.base.clock import now
from host_agent.link.account import HERE
from host_agent.link.tables import Row, Table
from shared.names import Id, Millis, Name, new_id
from shared.payloads import Correspondent


class Edit(Row, frozen=True, kw_only=True):
    task: Name
    by: Correspondent
    by_host: str = HERE
    time: Millis
    edit: Id  # the edit's own id, which decides between two edits of the same time

    @property
    def editor(self) -> Party:
        return Party.at(self.by_host, self.by)


E = TypeVar("E", bound=Edit)


class EditFields(TypedDict):
    host: str
    by: Correspondent
    by_host: str
    time: int
    edit: str


def stamp(editor: Party, after: Edit | None) -> EditFields:
    """The fields of a new edit. Its time is later than that of `after`, whatever the hosts' clocks say."""
    time = max(now(), after.time + 1 if after else 0)
    return EditFields(host=HERE, by=editor.correspondent, by_host=editor.host, time=time, edit=new_id())


def latest(rows: Iterable[E]) -> dict[str, E]:
    """The edit that stands for each id."""
    return {row.id: row for row in sorted(rows, key=lambda row: (row.time, row.edit))}


def adopt_rows(table: Table[E], host: str) -> None:
    """Copy a departing host's edits into this host's rows, where they are later than its own."""
    for row in latest([*table.of_host(host), *table.own()]).values():
        table.put(replace(row, host=HERE))
