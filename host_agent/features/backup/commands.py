"""The operations about this host's own data."""

from host_agent.base.spec import CONTROL, FLAG, PERSON, Arg, Operation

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

# These work without a daemon.
LOCAL = (
    Operation(
        "restore",
        "Make this home the host in a backup.",
        Arg("file", "FILE", "from `longwire backup`", required=True),
        Arg("set_aside", "--set-aside", "first stop the host that is here, and move its files", FLAG),
        does=CONTROL,
        who=PERSON,
        example="laptop.backup",
    ),
)
