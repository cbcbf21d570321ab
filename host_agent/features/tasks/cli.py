"""The commands about Tasks."""

from __future__ import annotations

from host_agent.cli_support import output
from host_agent.cli_support.agents import agent_table
from host_agent.cli_support.runners import shows
from host_agent.cli_support.shares import share_table
from host_agent.features.jobs.cli import job_table
from host_agent.features.tasks.commands import TaskCreate, TaskList, TaskShow

TYPE_CHECKING = False
if TYPE_CHECKING:
    from host_agent.features.tasks.results import TaskDetails
    from host_agent.operations.results import ShareView, TaskView


def _table(tasks: list[TaskView]) -> str:
    rows = [
        [each["name"], each["workspace"], str(each["agent_count"]), ", ".join(map(_share, each["shares"]))]
        for each in tasks
    ]
    return output.table("TASK WORKSPACE AGENTS SHARED", rows)


def _in_full(task: TaskDetails) -> str:
    title = f"Task {task['name']}, in the workspace {task['workspace']}"
    parts = [title, agent_table(task["agents"], as_tree=True), job_table(task["jobs"])]
    if task["shares"]:
        parts.append(f"Shared, and you are its {task['role']}.\n{share_table(task['shares'])}")
    return "\n\n".join(parts)


def _share(share: ShareView) -> str:
    pending = ", end pending" if share.get("pending") else ""
    return f"{share['user'] or 'an unused token'} ({share['role']}{pending})"


RUNNERS = (
    shows(TaskCreate, lambda task: f"Made the Task {task['name']} in the workspace {task['workspace']}."),
    shows(TaskList, _table),
    shows(TaskShow, _in_full),
)
