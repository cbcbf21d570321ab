"""The commands about Tasks."""

from host_agent.cli_support import output
from host_agent.cli_support.calling import call
from host_agent.cli_support.output import Json
from host_agent.cli_support.parsing import Invocation
from host_agent.features.agents.cli import listing
from host_agent.features.jobs.cli import job_table
from host_agent.features.sharing.cli import share_table


def run_task_create(invocation: Invocation) -> int:
    return call(
        invocation, lambda task: f"Made the Task {task['name']} in the workspace {task['workspace']}."
    )


def run_task_list(invocation: Invocation) -> int:
    def render(tasks: list[Json]) -> str:
        rows = [[each["name"], each["workspace"], str(each["agent_count"]), _sharing(each)] for each in tasks]
        return output.table("TASK WORKSPACE AGENTS SHARED", rows)

    return call(invocation, render)


def run_task_show(invocation: Invocation) -> int:
    def render(task: Json) -> str:
        title = f"Task {task['name']}, in the workspace {task['workspace']}"
        parts = [title, listing(task["agents"], as_tree=True), job_table(task["jobs"])]
        if task["shares"]:
            parts.append(f"Shared, and you are its {task['role']}.\n{share_table(task['shares'])}")
        return "\n\n".join(parts)

    return call(invocation, render)


def _sharing(task: Json) -> str:
    return ", ".join(
        f"{share['user'] or 'an unused token'} ({share['role']}{', end pending' * share['pending']})"
        for share in task["shares"]
    )
