"""The rule that keeps a forgotten envelope from being accepted again."""

from host_agent.base.clock import now
from host_agent.store.database import Database
from shared import limits


class ReplayHorizon:
    """The highest deadline of any id that has been pruned. Unlike the clock, it never moves back."""

    def __init__(self, database: Database, name: str) -> None:
        self._database = database
        self._key = f"horizon:{name}"
        self._pruned = database.get(self._key, int) or 0

    def is_fresh(self, deadline: int) -> bool:
        return deadline > max(self._pruned, now() - limits.CLOCK_SKEW)

    def forget_up_to(self, deadline: int | None) -> None:
        if deadline and deadline > self._pruned:
            self._pruned = deadline
            self._database.put(self._key, deadline)
