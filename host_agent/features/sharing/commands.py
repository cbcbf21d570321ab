"""The operations about sharing a Task with another person."""

from __future__ import annotations

from host_agent.base import arg
from host_agent.base.arguments import YES
from host_agent.base.spec import (
    CONTROL,
    PERSON,
    Operation,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from host_agent.features.sharing.results import EndedShares, OfferedShare, SharePreview
    from host_agent.operations.results import TaskView

_USER = arg.text("--user NAME", "your name, as the others see it; by default your login name", default=None)


class TaskShare(
    Operation["OfferedShare"], name="task_share", does=CONTROL, who=PERSON, example="parser --role editor"
):
    """Print a token that lets one other person into a Task."""

    name: str = arg.text("TASK", "its name")
    role: str = arg.text("--role ROLE", "what they may do", choices=("viewer", "editor"), default="viewer")
    expires: float = arg.duration("--expires DURATION", "how long the token works", default=86400)
    user: str | None = _USER


class TaskJoin(
    Operation["TaskView | SharePreview"], name="task_join", does=CONTROL, who=PERSON, example="lw1_…"
):
    """Join another person's Task."""

    token: str = arg.text("TOKEN", "from `longwire task share`; - reads it")
    name: str | None = arg.text("--name NAME", "what to call the Task here", default=None)
    user: str | None = _USER
    workspace: str | None = arg.text("--workspace NAME", "the workspace that it is to be in", default=None)
    preview: bool = arg.flag("--preview", "only check the token, and show whose it is")
    yes: bool = YES


class TaskUnshare(
    Operation["EndedShares"], name="task_unshare", does=CONTROL, who=PERSON, example="parser bob"
):
    """Stop sharing a Task, or leave another person's."""

    name: str = arg.text("TASK", "its name")
    who: str | None = arg.text("WHO", "one person's name, or a share's id; by default everyone", default=None)
