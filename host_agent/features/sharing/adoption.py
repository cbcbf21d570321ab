"""What stays when a share ends: their notes and artifacts become ours, under their names."""

import logging

from msgspec.structs import replace

from host_agent.access.edits import latest
from host_agent.features.artifacts.records import Artifact
from host_agent.features.artifacts.store import ArtifactStore
from host_agent.features.notes.board import Board
from host_agent.features.sharing.downloads import Downloads
from host_agent.features.sharing.exchange import Exchange
from host_agent.link.account import HERE
from host_agent.store.events import EventLog
from shared.errors import LongwireError

log = logging.getLogger(__name__)


class Adoption:
    def __init__(
        self, board: Board, artifacts: ArtifactStore, downloads: Downloads, events: EventLog
    ) -> None:
        self._board = board
        self._artifacts = artifacts
        self._downloads = downloads
        self._events = events

    async def take_over(self, exchange: Exchange) -> None:
        exchange.incoming.reload()
        for host in exchange.incoming.hosts.values():
            self._board.adopt(host)
        for _, row in exchange.incoming.artifacts():
            await self._keep_artifact(row)

    async def _keep_artifact(self, row: Artifact) -> None:
        """Our row is dated just after theirs and has its own edit id, so our hosts agree which stands."""
        table, kept = self._artifacts.table, replace(row, host=HERE, time=row.time + 1)
        if latest(table).get(row.id) != row:
            return
        if row.deleted:
            table.put(kept)
            return
        try:
            with open(self._downloads.path_of(row), "rb") as content:
                async with self._artifacts.stage(content) as staged:
                    if latest(table).get(row.id) == row:
                        table.put(replace(kept, edit=staged.id))
        except FileNotFoundError:
            log.warning("the content of %s never came, so it stays with its publisher alone", row.name)
        except LongwireError as error:
            if error.code == "disk_full":
                raise  # the share stays to be wound up, and its follow-up is tried again
            self._events.announce(
                "artifact_not_kept",
                f"{row.task} is no longer shared, and {row.name} was not kept. {error.message}",
            )
