"""Artifacts' content between accounts. There are no calls between them, so it all passes through the relay.

Each is a feed of its own, written once. Every host of the other account takes it at once, and so has it
whatever becomes of the share.
"""

import asyncio
import hashlib
import hmac
import itertools
import logging
import os
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import IO

from host_agent.agents.shares import Share
from host_agent.features.artifacts.files import failing_as
from host_agent.features.artifacts.records import Artifact, cannot_come
from host_agent.features.artifacts.store import ArtifactStore
from host_agent.features.sharing.partner import Partner
from host_agent.features.sharing.records import CONTENT, Content
from host_agent.link.account import HERE
from host_agent.link.connection import Connection, LinkDown
from host_agent.link.foreign import share_of, user_of
from host_agent.link.grants import write_record
from host_agent.link.parts import LinkParts
from host_agent.link.retry import insist
from shared import limits, wire
from shared.codec import Malformed, decode, encode
from shared.errors import LongwireError, ReportedError
from shared.feed import MAX_VALUE, Grant
from shared.sharing import feed_for

log = logging.getLogger(__name__)

_PAGE = 4  # records
_SPARE_FEED, _SPARE_RECORDS = "share-spare", 16
_FEEDS = "share_feeds"  # those that may hold something of this host's, and the epoch in which each is whole
_PATIENCE = 20.0


class Uploads:
    def __init__(self, output: ArtifactStore, network: LinkParts, on_change: Callable[[], None]) -> None:
        self._output = output
        self._account = network.account
        self._database = network.database
        self._on_change = on_change
        self._feeds = self._database.get(_FEEDS, dict[str, str]) or {}

    def of(self, share: Share, epoch: str) -> dict[str, Content]:
        """By edit: those that the relay has."""
        rows = (row for row in self._output.table.own() if row.task == share.task and not row.deleted)
        whole = (row for row in rows if self._feeds.get(_feed(share, row)) == epoch)
        return {row.edit: Content(self._key(share, row), epoch) for row in whole}

    async def keep(
        self, connection: Connection, shares: Callable[[], list[Share]], due: asyncio.Event
    ) -> None:
        refused: set[str] = set()
        while True:
            due.clear()
            wanted = {feed: each for feed, each in self._wanted(shares()).items() if feed not in refused}
            for feed in self._feeds.keys() - wanted.keys():
                await _send(connection, feed, [])
                self._note(feed, None)
            missing = next((feed for feed in wanted if self._feeds.get(feed) != connection.epoch), None)
            if missing is None:
                await due.wait()
            elif not await self._upload(connection, *wanted[missing]):
                refused.add(missing)

    def _wanted(self, shares: list[Share]) -> dict[str, tuple[Share, Artifact]]:
        """By feed: the newest that fit in this host's part."""
        hosts = len(self._account.peers()) + 1
        wanted: dict[str, tuple[Share, Artifact]] = {}
        room, most = limits.SHARED_COPY_BYTES // hosts, limits.SHARED_COPIES // hosts
        for row, share in itertools.product(reversed(self._output.all() if shares else []), shares):
            fits = row.size <= min(room, limits.MAX_ARTIFACT_COPY) and len(wanted) < most and not row.attached
            if fits and (row.host, row.task) == (HERE, share.task) and user_of(row.by_host) != share.user:
                wanted[_feed(share, row)] = (share, row)
                room -= row.size
        return wanted

    async def _upload(self, connection: Connection, share: Share, row: Artifact) -> bool:
        """It stays only if there is room to spare after it, since the agent directory must have some."""
        grant = Grant(_feed(share, row), 1, self._key(share, row))

        def sealed(number: int, part: bytes) -> wire.Record:
            return write_record(self._account, grant, str(number), number, part)

        for feed in (grant.feed, _SPARE_FEED):
            self._note(feed, "")
        try:
            with self._output.open(row) as content:
                spare = (wire.Record(str(number), bytes(MAX_VALUE)) for number in range(_SPARE_RECORDS))
                await _send(connection, _SPARE_FEED, spare)
                parts = enumerate(iter(partial(content.read, MAX_VALUE), b""), 1)
                await _send(connection, grant.feed, itertools.starmap(sealed, parts))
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


class Downloads:
    def __init__(self, folder: str, network: LinkParts) -> None:
        self._folder = folder
        self._account = network.account
        self._events = network.events
        self._transaction = network.database.transaction

    def path_of(self, row: Artifact) -> str:
        return os.path.join(self._folder, share_of(row.host), row.sha256)

    async def open(self, row: Artifact) -> IO[bytes] | None:
        """None if the artifact is not another account's."""
        if not (user := user_of(row.host)):
            return None
        path = self.path_of(row)
        if row.is_too_large_to_share:
            raise LongwireError("too_large", cannot_come([row]))
        patience = _PATIENCE if self._account.state_of(row.host) == "online" else 1
        if not await self._events.until(partial(os.path.exists, path), row.sha256, timeout=patience):
            raise LongwireError(
                "host_unreachable",
                f"The content of {row.name} has not come from {self._account.name_of(row.host)}. "
                f"Try again when that host is online, or ask {user} to publish it again.",
            )
        return open(path, "rb")

    async def fetch(
        self,
        connection: Connection,
        share: Share,
        partner: Partner,
        rows: list[tuple[str, Artifact]],
        tried: set[bytes],
    ) -> None:
        """`rows` are all of that share's, each with its host's id. Other files of it are removed."""
        folder, kept, room = os.path.join(self._folder, share.id), set(), limits.SHARED_CONTENT_BYTES
        offers = {(host, row.edit): partner.value_of(host, f"{CONTENT}:{row.edit}") for host, row in rows}
        tried.intersection_update(offers.values())
        for host, row in sorted(rows, key=lambda pair: -pair[1].time):
            if row.deleted or row.size > min(room, limits.MAX_ARTIFACT_COPY):
                continue
            room -= row.size
            kept.add(row.sha256)
            record = offers[host, row.edit]
            if record and record not in tried and not os.path.exists(self.path_of(row)):
                try:
                    await self._fetch(connection, share, partner, host, row, decode(record, Content))
                except LinkDown:
                    raise
                except (Malformed, ReportedError) as error:
                    log.warning("the artifact %s did not come from %s: %s", row.name, share.user, error)
                    tried.add(record)
        with suppress(OSError):
            for name in set(os.listdir(folder)) - kept:
                os.unlink(os.path.join(folder, name))

    def forget(self, share: str) -> None:
        shutil.rmtree(os.path.join(self._folder, share), ignore_errors=True)

    async def _fetch(
        self,
        connection: Connection,
        share: Share,
        partner: Partner,
        host: str,
        row: Artifact,
        content: Content,
    ) -> None:
        assert share.account
        grant = Grant(feed_for(self._account.roster.account, share.id, row.edit), 1, content.key)
        request, data = wire.Visit(share.account, share.id, row.edit), bytearray()
        for _ in range(row.size // MAX_VALUE + 1):
            page = await insist(connection, request, wire.Visited)
            data += b"".join(partner.open_part(host, record, grant) for _, record in page.records)
            if not page.more or len(data) > row.size:
                break
            request = wire.Visit(share.account, share.id, row.edit, page.cursor, page.epoch)
        if (len(data), hashlib.sha256(data).hexdigest()) != (row.size, row.sha256):
            raise Malformed("it doesn't match its hash")
        with failing_as("disk_full", "store it", "Make room on this host."):
            await asyncio.to_thread(_store, self.path_of(row), data)
        with self._transaction():
            self._events.nudge(row.sha256)


def _feed(share: Share, row: Artifact) -> str:
    return feed_for(share.account or "", share.id, row.edit)


def _store(path: str, data: bytearray) -> None:
    for folder in (os.path.dirname(os.path.dirname(path)), os.path.dirname(path)):
        os.makedirs(folder, mode=0o700, exist_ok=True)
    with open(f"{path}.part", "wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    os.replace(f"{path}.part", path)


async def _send(connection: Connection, feed: str, records: Iterable[wire.Record]) -> None:
    """In place of what the feed had."""
    rest, reset = iter(records), True
    while (page := list(itertools.islice(rest, _PAGE))) or reset:
        await insist(connection, wire.Publish(feed, page, reset), wire.Ok)
        reset = False
