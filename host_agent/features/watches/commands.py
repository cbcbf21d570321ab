"""The operations about pull request watches. Adding one reads with the person's token, so it is `CONTROL`."""

from __future__ import annotations

from host_agent.base import arg
from host_agent.base.arguments import TASK
from host_agent.base.spec import (
    CONTROL,
    HOST,
    MESSAGING,
    READING,
    AtTarget,
    Operation,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class WatchAdd(AtTarget["Any"], name="watch_add", does=CONTROL, example="acme/app#42 --until checks"):
    """Get one message when a GitHub pull request's checks finish or a review arrives."""

    pull: str = arg.text("PULL", "OWNER/REPO#NUMBER, or its address")
    until: str = arg.text(
        "--until EVENT", "what to wait for", choices=("checks", "review", "any"), default="any"
    )
    target: str = arg.text("--agent AGENT", "whom to wake", default="self")
    via: str | None = arg.text("--via HOST", "the host that has the token, if not the agent's", default=None)


class WatchList(Operation["Any"], name="watch_list", does=READING):
    """List a Task's pull request watches."""

    task: str | None = TASK


class WatchRemove(Operation["Any"], name="watch_remove", does=MESSAGING, for_hosts=True, example="3f9a12c4"):
    """End a watch."""

    id: str = arg.text("ID", "its id, or the start of it")
    task: str | None = TASK


class LookAtPull(Operation["Any"], name="look_at_pull", does=CONTROL, who=HOST):
    """Ask GitHub with this host's token."""

    data: object = arg.record()
