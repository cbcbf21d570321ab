"""The commands about sharing a Task with another person."""

from host_agent.cli_support import inputs, output
from host_agent.cli_support.calling import call
from host_agent.cli_support.output import Json
from host_agent.cli_support.parsing import Invocation


def run_task_share(invocation: Invocation) -> int:
    return call(invocation, lambda share: share["token"])


def run_task_join(invocation: Invocation) -> int:
    args = invocation.args
    args["token"] = inputs.token(args["token"])
    if args["preview"]:
        return call(invocation, lambda offer: f"{offer['user']}'s Task {offer['task']}, as {offer['role']}.")
    return call(invocation, lambda task: f"You are in the Task {task['name']}, as {task['role']}.")


def run_task_unshare(invocation: Invocation) -> int:
    return call(invocation, lambda answer: share_table(answer["ended"]))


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
