"""Storing a long body without holding up every other message.

One transaction of 16 MiB would stop the daemon for a tenth of a second. So all but the first piece is written
beforehand, in short ones, and the transaction that stores the message only takes that tail as its own.
"""

import asyncio
import os
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from msgspec import Struct

from host_agent.store.arrears import Arrears
from host_agent.store.database import Database
from shared import limits
from shared.codec import Bytes

PIECE = 512 * limits.KIB  # part of the stored format: a body has a tail only if its head is this long
# For a query that has `bodies`.
WHOLE_LENGTH = (
    "length(body) + (SELECT coalesce(sum(length(data)), 0) FROM tails JOIN pieces ON tail = tails.number"
    " WHERE tails.message = bodies.message)"
)
# Pieces that fill the disk leave no room to delete them. One transaction that fails leaves nothing behind.
_ROOM = 8 * limits.MAX_BODY
_PAUSES = (0.001, 0.003, 0.003, 0.003, 0.003)  # between two pieces


class LongBody(Struct, frozen=True):
    head: Bytes
    tail: int
    size: int

    def __len__(self) -> int:
        return self.size


Body = Bytes | LongBody


class LongBodies:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._arrears = Arrears("that a long body is not wanted")
        for (left_by_a_crash,) in database.execute(
            "SELECT number FROM tails WHERE message IS NULL"
        ).fetchall():
            self._drop_if_loose(left_by_a_crash)

    @asynccontextmanager
    async def stored_ahead(self, body: Bytes) -> AsyncIterator[Body]:
        """What to give the ledger in place of `body`. A short one is left as it is, with no wait."""
        if len(body) <= PIECE or self._is_short_of_room():
            yield body
            return
        whole, database = memoryview(body), self._database
        with database.transaction():
            tail = database.execute("INSERT INTO tails DEFAULT VALUES").lastrowid or 0
        try:
            for start in range(PIECE, len(whole), PIECE):
                with database.transaction():
                    database.execute(
                        "INSERT INTO pieces VALUES (NULL, ?, ?)", tail, whole[start : start + PIECE]
                    )
                await self._give_way()
            yield LongBody(whole[:PIECE], tail, len(whole))
        finally:
            self._drop_if_loose(tail)

    def adopt(self, message: int | None, body: Body) -> Bytes:
        """Inside the transaction that stores the message. Returns what is left to store."""
        if not isinstance(body, LongBody):
            return body
        self._database.execute("UPDATE tails SET message = ? WHERE number = ?", message, body.tail)
        return body.head

    def complete(self, id: str, head: bytes) -> bytes:
        if len(head) != PIECE:
            return head
        pieces = self._database.execute(
            "SELECT data FROM messages JOIN tails ON message = messages.number"
            " JOIN pieces ON tail = tails.number WHERE id = ? ORDER BY pieces.number",
            id,
        )
        return b"".join([head, *(data for (data,) in pieces)])

    async def _give_way(self) -> None:
        """For longer while others are writing: a small message takes several turns of the loop."""
        for pause in _PAUSES:
            changes = self._database.value("SELECT total_changes()")
            await asyncio.sleep(pause)
            if changes == self._database.value("SELECT total_changes()"):
                return

    def _is_short_of_room(self) -> bool:
        return shutil.disk_usage(os.path.dirname(self._database.path)).free < _ROOM

    def _drop_if_loose(self, tail: int) -> None:
        self._arrears.write(self._delete_if_loose, tail)

    def _delete_if_loose(self, tail: int) -> None:
        with self._database.transaction():
            self._database.execute("DELETE FROM tails WHERE number = ? AND message IS NULL", tail)
