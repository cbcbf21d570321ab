"""The operations about pull request watches. Adding one reads with the person's token, so it is `CONTROL`."""

from __future__ import annotations

from host_agent.base import arg
from host_agent.base.arguments import TASK
from host_agent.base.spec import CONTROL, HOST, MESSAGING, READING, AtTarget, Operation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from host_agent.features.watches.records import PullQuery, Until
    from host_agent.features.watches.results import PullState, WatchView


class WatchAdd(AtTarget["WatchView"], name="watch_add", does=CONTROL, example="acme/app#42 --until checks"):
    """Get one message when a GitHub pull request's checks finish or a review arrives."""

    pull: str = arg.text("PULL", "OWNER/REPO#NUMBER, or its address")
    until: Until = arg.choice(
        "--until EVENT", "what to wait for", choices=("checks", "review", "any"), default="any"
    )
    target: str = arg.text("--agent AGENT", "whom to wake", default="self")
    via: str | None = arg.text("--via HOST", "the host that has the token, if not the agent's", default=None)


class WatchList(Operation["list[WatchView]"], name="watch_list", does=READING):
    """List a Task's pull request watches."""

    task: str | None = TASK


class WatchRemove(
    Operation["WatchView"], name="watch_remove", does=MESSAGING, for_hosts=True, example="3f9a12c4"
):
    """End a watch."""

    id: str = arg.text("ID", "its id, or the start of it")
    task: str | None = TASK


class LookAtPull(Operation["PullState"], name="look_at_pull", does=CONTROL, who=HOST):
    """Ask GitHub with this host's token."""

    data: PullQuery = arg.record()
