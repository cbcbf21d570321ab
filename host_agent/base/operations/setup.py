"""The commands that set this host up and look it over."""

from host_agent.base.spec import CONTROL, DATA, HOST, PERSON, PLUMBING, READING, Arg, Operation

COMMANDS: tuple[Operation, ...] = ()
INTERNAL = (
    Operation("checkup", "The daemon's part of `doctor`.", Arg("proxies", None, type=DATA), does=PLUMBING),
    Operation(
        "ping", "Answer with this host's version.", Arg("data", None, type=DATA), does=READING, who=HOST
    ),
)

# These work without a daemon.
LOCAL = (
    Operation(
        "doctor", "Check this host, its relay and its agents, and say how to fix each fault.", does=READING
    ),
    Operation(
        "service",
        "Have systemd or launchd keep the daemon running.",
        Arg("action", "ACTION", required=True, choices=("install", "status", "uninstall")),
        does=CONTROL,
        who=PERSON,
        example="install",
    ),
    Operation(
        "config",
        "Show each setting, its value and where that comes from.",
        Arg("name", "NAME", "only this setting, or those of this table"),
        does=READING,
        example="agents",
    ),
)
