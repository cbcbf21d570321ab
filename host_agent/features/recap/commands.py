"""The operations about the recap."""

from host_agent.base.arguments import (
    RECORD,
)
from host_agent.base.spec import (
    DURATION,
    HOST,
    PERSON,
    READING,
    Arg,
    Operation,
)

COMMANDS = (
    Operation(
        "recap",
        "Show what needs you, what finished and what failed, on every host.",
        Arg("since", "--since DURATION", "how far back to look", DURATION, default=43200),
        does=READING,
        who=PERSON,
        example="--since 12h",
    ),
)
INTERNAL = (Operation("mail_recap", "This host's part of a recap.", RECORD, does=READING, who=HOST),)
