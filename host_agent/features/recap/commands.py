"""The operations about the recap."""

from __future__ import annotations

from host_agent.base import arg
from host_agent.base.spec import (
    HOST,
    PERSON,
    READING,
    Operation,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class ShowRecap(Operation["Any"], name="recap", does=READING, who=PERSON, daily=True, example="--since 12h"):
    """Show what needs you, what finished and what failed, on every host."""

    since: float = arg.duration("--since DURATION", "how far back to look", default=43200)


class MailRecap(Operation["Any"], name="mail_recap", does=READING, who=HOST):
    """This host's part of a recap."""

    data: object = arg.record()
