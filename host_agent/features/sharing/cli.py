"""The commands about sharing a Task with another person."""

from __future__ import annotations

from host_agent.cli_support.calling import call
from host_agent.cli_support.parsing import Invocation
from host_agent.cli_support.runners import runs, shows
from host_agent.cli_support.shares import share_table
from host_agent.features.sharing.commands import TaskJoin, TaskShare, TaskUnshare

TYPE_CHECKING = False
if TYPE_CHECKING:
    from host_agent.features.sharing.results import SharePreview
    from host_agent.operations.results import TaskView


def run_task_join(invocation: Invocation[TaskJoin]) -> int:
    invocation.args.token = invocation.inputs.token(invocation.args.token)
    return call(invocation, _joined)


def _joined(result: TaskView | SharePreview) -> str:
    if "name" in result:
        return f"You are in the Task {result['name']}, as {result['role']}."
    return f"{result['user']}'s Task {result['task']}, as {result['role']}."


RUNNERS = (
    shows(TaskShare, lambda share: share["token"]),
    runs(TaskJoin, run_task_join),
    shows(TaskUnshare, lambda answer: share_table(answer["ended"])),
)
