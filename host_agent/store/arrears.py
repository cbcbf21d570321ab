"""Writes that a full disk refused, and that nothing else would ask for again."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Hashable
from functools import partial
from typing import TypeVar, TypeVarTuple

from host_agent.store.database import StorageFailed

log = logging.getLogger(__name__)
T = TypeVar("T")
Args = TypeVarTuple("Args")

_PAUSE = 1.0


class Arrears:
    def __init__(self, what: str) -> None:
        self._what = what
        self._owed: set[Hashable] = set()

    def write(self, step: Callable[[*Args], None], *args: *Args) -> None:
        """Now, or else as soon as there is room. The same call is owed only once."""
        key, write = (step, args), partial(step, *args)
        if (error := _failure_of(write)) and key not in self._owed:
            log.warning("can't record %s for now: %s", self._what, error)
            self._owed.add(key)
            asyncio.get_running_loop().call_later(_PAUSE, self._try_again, key, write)

    def _try_again(self, key: Hashable, write: Callable[[], None]) -> None:
        self._owed.discard(key)
        if _failure_of(write):
            self._owed.add(key)
            asyncio.get_running_loop().call_later(_PAUSE, self._try_again, key, write)


async def despite_full_disk(what: str, work: Callable[[], Awaitable[T]]) -> T:
    """Begin `work` again until there is room for what it writes."""
    has_warned = False
    while True:
        try:
            return await work()
        except StorageFailed as error:
            if not has_warned:
                log.warning("can't record %s for now: %s", what, error)
            has_warned = True
        await asyncio.sleep(_PAUSE)


def _failure_of(write: Callable[[], None]) -> StorageFailed | None:
    try:
        write()
    except StorageFailed as error:
        return error
    return None
