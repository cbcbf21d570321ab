"""The operations about Tasks."""

from __future__ import annotations

from host_agent.base import arg
from host_agent.base.spec import CONTROL, READING, Operation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from host_agent.features.tasks.results import TaskDetails
    from host_agent.operations.results import TaskView


class TaskCreate(Operation["TaskView"], name="task_create", does=CONTROL, example="parser"):
    """Make a Task."""

    name: str = arg.text("NAME", "its name")
    workspace: str | None = arg.text("--workspace NAME", "the workspace that it belongs to", default=None)


class TaskList(Operation["list[TaskView]"], name="task_list", does=READING):
    """List Tasks."""


class TaskShow(Operation["TaskDetails"], name="task_show", does=READING):
    """Show a Task's agents, jobs and roles."""

    name: str | None = arg.text("NAME", "by default your own", default=None)
