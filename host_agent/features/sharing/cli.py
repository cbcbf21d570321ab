"""The commands about sharing a Task with another person."""

from host_agent.cli_support import output
from host_agent.cli_support.calling import call
from host_agent.cli_support.output import Json
from host_agent.cli_support.parsing import Invocation
from host_agent.cli_support.runners import runs, shows
from host_agent.features.sharing.commands import TaskJoin, TaskShare, TaskUnshare


def run_task_join(invocation: Invocation[TaskJoin]) -> int:
    args = invocation.args
    args.token = invocation.inputs.token(args.token)
    if args.preview:
        return call(invocation, lambda offer: f"{offer['user']}'s Task {offer['task']}, as {offer['role']}.")
    return call(invocation, lambda task: f"You are in the Task {task['name']}, as {task['role']}.")


def share_table(shares: list[Json]) -> str:
    rows = [
        [
            each["id"][:8],
            each["user"],
            (each["account"] or "")[:8],
            each["role"],
            "end pending" if each["pending"] else each["state"],
            each["expires_at"],
        ]
        for each in shares
    ]
    return output.table("SHARE WITH ACCOUNT ROLE STATE EXPIRES", rows)


RUNNERS = (
    shows(TaskShare, lambda share: share["token"]),
    runs(TaskJoin, run_task_join),
    shows(TaskUnshare, lambda answer: share_table(answer["ended"])),
)
