"""The operations about this host's own data."""

from host_agent.base.spec import CONTROL, PERSON, Arg, Operation

COMMANDS = (
    Operation(
        "backup",
        "Save this host's keys, database and settings in one private file.",
        Arg("file", "FILE", "a new file, or an earlier backup to replace", required=True),
        does=CONTROL,
        who=PERSON,
        example="laptop.backup",
    ),
)
