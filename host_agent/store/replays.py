"""Refusing the replay of an envelope whose id has been pruned from the database."""

from functools import partial

from host_agent.base.clock import now
from host_agent.store.database import Database
from shared import limits


class ReplayHorizon:
    """The latest deadline among the pruned ids. Unlike the clock, it never moves back."""

    def __init__(self, database: Database, name: str) -> None:
        self._database = database
        self._key = f"horizon:{name}"
        self._pruned = database.get(self._key, int) or 0

    def is_fresh(self, deadline: int) -> bool:
        return deadline > max(self._pruned, now() - limits.CLOCK_SKEW)

    def forget_up_to(self, deadline: int | None) -> None:
        if deadline and deadline > self._pruned:
            with self._database.transaction():
                self._database.put(self._key, deadline)
                self._database.on_rollback(partial(setattr, self, "_pruned", self._pruned))
                self._pruned = deadline
