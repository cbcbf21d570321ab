"""Greets hosts no faster than the replica and its Redis can serve them.

After a restart all hosts dial at once. If they were served together, each login would be so slow that its
host gave up, and the work would be wasted. So they queue for their `Hello`.
"""

import asyncio
from collections import deque
from typing import Any

from relay.background import ignore_failure
from relay.connection.peer import Peer
from relay.store.backend import Backend
from shared import limits


class GreetingQueue:
    """Lets a few hosts pass for each round trip to Redis, which takes longer the busier either side is.

    No round waits for a host, so a silent host holds up nobody. A host that has hung up doesn't count towards
    a round, or a long queue would spend all its rounds on such hosts.
    """

    def __init__(self) -> None:
        self._waiting: deque[tuple[Peer, asyncio.Future[bool]]] = deque()
        self._round: asyncio.Task[int] | None = None

    async def wait(self, backend: Backend, peer: Peer) -> bool:
        """Wait for the host's turn. False if that did not come in time, or the host has hung up."""
        turn: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self._backend = backend
        self._waiting.append((peer, turn))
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
        while self._waiting and passed < limits.GREETED_AT_ONCE:
            peer, turn = self._waiting.popleft()
            if not turn.done():
                turn.set_result(peer.is_there())
                passed += turn.result()
        if passed:
            self._round = asyncio.create_task(self._backend.now())
            self._round.add_done_callback(self._let_some_pass)
            ignore_failure(self._round)
