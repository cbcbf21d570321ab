"""Fetching another account's artifacts at once, so that they stay whatever becomes of the share."""

import asyncio
import hashlib
import logging
import os
import shutil
from contextlib import suppress
from functools import partial
from typing import IO

from host_agent.agents.shares import Share
from host_agent.features.artifacts.files import failing_as
from host_agent.features.artifacts.records import Artifact, cannot_come
from host_agent.features.sharing.other_account import OtherAccount
from host_agent.features.sharing.records import CONTENT, Content
from host_agent.link.account import Account
from host_agent.link.connection import Connection, LinkDown
from host_agent.link.foreign import share_of, user_of
from host_agent.link.retry import insist
from host_agent.store.events import EventLog
from shared import limits, wire
from shared.codec import Malformed, decode
from shared.errors import LongwireError, ReportedError
from shared.feed import MAX_VALUE, Grant
from shared.sharing import feed_for

log = logging.getLogger(__name__)

_PATIENCE = 20.0


class Downloads:
    def __init__(self, folder: str, account: Account, events: EventLog) -> None:
        self._folder = folder
        self._account = account
        self._events = events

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
        partner: OtherAccount,
        rows: list[tuple[str, Artifact]],
        tried: set[bytes],
    ) -> None:
        """Fetch what is missing of `rows`, which are all of the share's, and remove its other files."""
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
        partner: OtherAccount,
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
        self._events.nudge(row.sha256)


def _store(path: str, data: bytearray) -> None:
    for folder in (os.path.dirname(os.path.dirname(path)), os.path.dirname(path)):
        os.makedirs(folder, mode=0o700, exist_ok=True)
    with open(f"{path}.part", "wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    os.replace(f"{path}.part", path)
