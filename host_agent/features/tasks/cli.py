"""The commands about Tasks."""

from host_agent.cli_support import output
from host_agent.cli_support.agents import agent_table
from host_agent.cli_support.output import Json
from host_agent.cli_support.runners import shows
from host_agent.cli_support.shares import share_table
from host_agent.features.jobs.cli import job_table
from host_agent.features.tasks.commands import TaskCreate, TaskList, TaskShow


def _task_list_text(tasks: list[Json]) -> str:
    rows = [[each["name"], each["workspace"], str(each["agent_count"]), _sharing(each)] for each in tasks]
    return output.table("TASK WORKSPACE AGENTS SHARED", rows)


def _task_show_text(task: Json) -> str:
    title = f"Task {task['name']}, in the workspace {task['workspace']}"
    parts = [title, agent_table(task["agents"], as_tree=True), job_table(task["jobs"])]
    if task["shares"]:
        parts.append(f"Shared, and you are its {task['role']}.\n{share_table(task['shares'])}")
    return "\n\n".join(parts)


def _sharing(task: Json) -> str:
    return ", ".join(
        f"{share['user'] or 'an unused token'} ({share['role']}{', end pending' * share['pending']})"
        for share in task["shares"]
    )


RUNNERS = (
    shows(TaskCreate, lambda task: f"Made the Task {task['name']} in the workspace {task['workspace']}."),
    shows(TaskList, _task_list_text),
    shows(TaskShow, _task_show_text),
)
