"""The commands that set this host up and look it over."""

from host_agent.base.spec import READING, Arg, Operation

COMMANDS: tuple[Operation, ...] = ()
INTERNAL: tuple[Operation, ...] = ()

# These work without a daemon.
LOCAL = (
    Operation(
        "config",
        "Show each setting, its value and where that comes from.",
        Arg("name", "NAME", "only this setting, or those of this table"),
        does=READING,
        example="agents",
    ),
)
