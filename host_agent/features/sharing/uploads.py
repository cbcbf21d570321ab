"""Putting our artifacts' content at the relay for another account, since accounts can't call each other.

Each artifact is a feed of its own, written once.
"""

import asyncio
import hmac
import itertools
import logging
from collections.abc import Callable

from host_agent.agents.shares import Share
from host_agent.features.artifacts.content_feeds import filler, replace_feed, sealed_parts
from host_agent.features.artifacts.records import Artifact
from host_agent.features.artifacts.store import ArtifactStore
from host_agent.features.sharing.records import Content
from host_agent.link.account import HERE, Account
from host_agent.link.connection import Connection, LinkDown
from host_agent.link.foreign import user_of
from host_agent.store.database import Database
from shared import limits
from shared.codec import encode
from shared.errors import ReportedError
from shared.feed import Grant
from shared.sharing import feed_for

log = logging.getLogger(__name__)

_SPARE_FEED = "share-spare"
_FEEDS = "share_feeds"  # those that may hold something of this host's, and the epoch in which each is whole


class Uploads:
    def __init__(
        self, artifacts: ArtifactStore, account: Account, database: Database, on_change: Callable[[], None]
    ) -> None:
        self._artifacts = artifacts
        self._account = account
        self._database = database
        self._on_change = on_change
        self.due = asyncio.Event()  # what should be at the relay may have changed
        self._feeds = self._database.get(_FEEDS, dict[str, str]) or {}

    def of(self, share: Share, epoch: str) -> dict[str, Content]:
        """The contents that the relay has for this share, by the id of their edit."""
        rows = (row for row in self._artifacts.table.own() if row.task == share.task and not row.deleted)
        whole = (row for row in rows if self._feeds.get(_feed(share, row)) == epoch)
        return {row.edit: Content(self._key(share, row), epoch) for row in whole}

    async def keep(self, connection: Connection, shares: Callable[[], list[Share]]) -> None:
        refused: set[str] = set()
        while True:
            self.due.clear()
            wanted = {feed: each for feed, each in self._wanted(shares()).items() if feed not in refused}
            for feed in self._feeds.keys() - wanted.keys():
                await replace_feed(connection, feed, [])
                self._note(feed, None)
            missing = next((feed for feed in wanted if self._feeds.get(feed) != connection.epoch), None)
            if missing is None:
                await self.due.wait()
            elif not await self._upload(connection, *wanted[missing]):
                refused.add(missing)

    def _wanted(self, shares: list[Share]) -> dict[str, tuple[Share, Artifact]]:
        """The newest artifacts that fit in this host's part of the relay's room, by their feed."""
        hosts = len(self._account.peers()) + 1
        wanted: dict[str, tuple[Share, Artifact]] = {}
        room, most = limits.SHARED_COPY_BYTES // hosts, limits.SHARED_COPIES // hosts
        for row, share in itertools.product(reversed(self._artifacts.all() if shares else []), shares):
            fits = row.size <= min(room, limits.MAX_ARTIFACT_COPY) and len(wanted) < most and not row.attached
            if fits and (row.host, row.task) == (HERE, share.task) and user_of(row.by_host) != share.user:
                wanted[_feed(share, row)] = (share, row)
                room -= row.size
        return wanted

    async def _upload(self, connection: Connection, share: Share, row: Artifact) -> bool:
        """Returns whether the relay has taken it."""
        grant = Grant(_feed(share, row), 1, self._key(share, row))
        for feed in (grant.feed, _SPARE_FEED):
            self._note(feed, "")
        try:
            with self._artifacts.open(row) as content:
                await replace_feed(connection, _SPARE_FEED, filler())
                await replace_feed(connection, grant.feed, sealed_parts(self._account, grant, content))
        except LinkDown:
            raise
        except ReportedError as error:
            log.warning("%s can't be given the artifact %s: %s", share.user, row.name, error.message)
            return False
        self._note(grant.feed, connection.epoch)
        self._on_change()
        return True

    def _key(self, share: Share, row: Artifact) -> bytes:
        return hmac.digest(
            self._account.keys.sealing_seed, encode([share.id, row.edit, row.sha256]), "sha256"
        )

    def _note(self, feed: str, epoch: str | None) -> None:
        feeds = {name: each for name, each in (self._feeds | {feed: epoch}).items() if each is not None}
        self._database.put(_FEEDS, feeds)
        self._feeds = feeds


def _feed(share: Share, row: Artifact) -> str:
    return feed_for(share.account or "", share.id, row.edit)
