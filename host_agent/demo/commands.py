"""The declaration of `longwire demo`."""

from __future__ import annotations

from host_agent.base import arg
from host_agent.base.spec import (
    CONTROL,
    Operation,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from host_agent.demo.results import DemoOutcome


class RunDemo(Operation["DemoOutcome"], name="demo", does=CONTROL, local=True, example="--office"):
    """See it work, in a temporary folder, with no account."""

    office: bool = arg.flag("--office", "show a team on three hosts in the office, until Ctrl+C")
    no_open: bool = arg.flag("--no-open", "only print the office's link")
