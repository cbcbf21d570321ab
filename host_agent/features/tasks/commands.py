"""The operations about Tasks."""

from host_agent.base.arguments import (
    NAME,
)
from host_agent.base.spec import (
    CONTROL,
    READING,
    Arg,
    Operation,
)

COMMANDS = (
    Operation(
        "task_create",
        "Make a Task.",
        NAME,
        Arg("workspace", "--workspace NAME", "the workspace that it belongs to"),
        does=CONTROL,
        example="parser",
    ),
    Operation("task_list", "List Tasks.", does=READING),
    Operation(
        "task_show",
        "Show a Task's agents, jobs and roles.",
        Arg("name", "NAME", "by default your own"),
        does=READING,
    ),
)
