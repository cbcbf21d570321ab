"""Greets hosts no faster than the replica and its Redis can serve them.

After a restart all dial at once. Served together, each would be so slow that it gave up, and its work would
be wasted. So they wait in line for their greeting.
"""

import asyncio
from collections import deque
from typing import Any

from relay.connection.peer import Peer
from relay.store.backend import Backend
from relay.store.line import overlook
from shared import limits


class Turnstile:
    """A few pass for each round trip to Redis, which lasts as long as the work ahead of it, here and there.

    No round waits for a host, so one that is silent holds up nobody. One that has left takes no place in a
    round, or a long line would spend all its rounds on those.
    """

    def __init__(self) -> None:
        self._line: deque[tuple[Peer, asyncio.Future[bool]]] = deque()
        self._round: asyncio.Task[int] | None = None

    async def wait(self, backend: Backend, peer: Peer) -> bool:
        """False if its turn did not come in time, or it has left."""
        turn: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self._backend = backend
        self._line.append((peer, turn))
        if not self._round:
            self._let_some_pass()
        if not turn.done():
            either: list[asyncio.Future[Any]] = [turn, peer.ended]
            await asyncio.wait(
                either, timeout=limits.GREETING_WAIT / 1000, return_when=asyncio.FIRST_COMPLETED
            )
        return not turn.cancel() and turn.result()

    def _let_some_pass(self, _: object = None) -> None:
        passed, self._round = 0, None
        while self._line and passed < limits.GREETED_AT_ONCE:
            peer, turn = self._line.popleft()
            if not turn.done():
                turn.set_result(peer.is_there())
                passed += turn.result()
        if passed:
            self._round = asyncio.create_task(self._backend.now())
            self._round.add_done_callback(self._let_some_pass)
            overlook(self._round)
