"""The row of a role that an agent has claimed."""

from typing import ClassVar

from host_agent.link.tables import Row
from shared.names import Id, Millis, Name


class ClaimedRole(Row, frozen=True, kw_only=True):
    """A claim, whose id is `TASK:ROLE`. Hosts that are apart may each make one, and the earliest stands."""

    role: Name
    task: Name
    agent: Id
    claimed_at: Millis

    is_passed_on: ClassVar[bool] = False
