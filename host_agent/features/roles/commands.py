"""The operations about roles."""

from host_agent.base.arguments import (
    TASK,
)
from host_agent.base.spec import (
    AGENT,
    MESSAGING,
    READING,
    Arg,
    Operation,
)

_ROLE = Arg("role", "ROLE", "its name, such as reviewer", required=True)

COMMANDS = (
    Operation(
        "role_claim", "Claim a role in your Task.", _ROLE, does=MESSAGING, who=AGENT, example="reviewer"
    ),
    Operation(
        "role_release",
        "Give up a role.",
        _ROLE,
        TASK,
        does=MESSAGING,
        for_hosts=True,
        example="reviewer",
    ),
    Operation("role_list", "List roles and their holders.", does=READING),
)
