"""The operations about sharing a Task with another person."""

from host_agent.base.arguments import (
    YES,
)
from host_agent.base.spec import (
    CONTROL,
    DURATION,
    FLAG,
    PERSON,
    Arg,
    Operation,
)

_TASK = Arg("name", "TASK", "its name", required=True)
_USER = Arg("user", "--user NAME", "your name, as the others see it; by default your login name")

COMMANDS = (
    Operation(
        "task_share",
        "Print a token that lets one other person into a Task.",
        _TASK,
        Arg("role", "--role ROLE", "what they may do", default="viewer", choices=("viewer", "editor")),
        Arg("expires", "--expires DURATION", "how long the token works", DURATION, default=86400),
        _USER,
        does=CONTROL,
        who=PERSON,
        example="parser --role editor",
    ),
    Operation(
        "task_join",
        "Join another person's Task.",
        Arg("token", "TOKEN", "from `longwire task share`; - reads it", required=True),
        Arg("name", "--name NAME", "what to call the Task here"),
        _USER,
        Arg("workspace", "--workspace NAME", "the workspace that it is to be in"),
        Arg("preview", "--preview", "only check the token, and show whose it is", FLAG),
        YES,
        does=CONTROL,
        who=PERSON,
        example="lw1_…",
    ),
    Operation(
        "task_unshare",
        "Stop sharing a Task, or leave another person's.",
        _TASK,
        Arg("who", "WHO", "one person's name, or a share's id; by default everyone"),
        does=CONTROL,
        who=PERSON,
        example="parser bob",
    ),
)
