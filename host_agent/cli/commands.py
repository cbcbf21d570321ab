"""Every command: its declaration, and the module whose `run_<name>` carries it out."""

from host_agent.base.operations import GROUPS, OPERATIONS, setup
from host_agent.base.spec import CONTROL, COUNT, DURATION, FLAG, PERSON, READING, Arg, Operation
from host_agent.cli.frequent import FREQUENT

# These need no daemon, so they are not operations.
LOCAL_GROUPS = {
    "Hosts": (
        Operation(
            "up",
            "Start the daemon. Any other command does so too.",
            Arg("foreground", "--foreground", "stay in this terminal", FLAG),
            Arg("take_over", "--take-over", "take this home from a machine that has gone for good", FLAG),
            does=CONTROL,
            example="--foreground",
        ),
        Operation(
            "logs",
            "Show the daemon's log.",
            Arg("lines", "--lines N", "how many of its last lines", COUNT, default=200),
            Arg("follow", "--follow", "go on showing new ones", FLAG),
            does=READING,
            example="--lines 20 --follow",
        ),
    ),
    "Setup": setup.LOCAL,
    "Storage": (
        Operation(
            "restore",
            "Make this home the host in a backup.",
            Arg("file", "FILE", "from `longwire backup`", required=True),
            Arg("set_aside", "--set-aside", "first stop the host that is here, and move its files", FLAG),
            does=CONTROL,
            who=PERSON,
            example="laptop.backup",
        ),
    ),
    "Integrations": (
        Operation(
            "mcp",
            "Serve Longwire's tools to an agent, over standard input and output.",
            Arg("name", "--name NAME", "join under this name, for an agent that Longwire doesn't run"),
            Arg("max_wait", "--max-wait DURATION", "the longest that one call may wait", DURATION),
            Arg("if_inside", "--if-inside", "offer no tools outside an agent that Longwire runs", FLAG),
            does=CONTROL,
            example="--name ide",
        ),
        Operation(
            "skill",
            "Teach the agents on this machine how to use Longwire.",
            Arg("action", "ACTION", required=True, choices=("enable", "status", "show", "disable")),
            does=CONTROL,
            example="enable",
        ),
        Operation(
            "integration",
            "Add to an agent's own settings what can't be passed at launch.",
            Arg("action", "ACTION", required=True, choices=("install", "status", "uninstall")),
            Arg("kind", "KIND", "only this kind, even if it is not found here"),
            does=CONTROL,
            example="install",
        ),
    ),
    "Demo": (
        Operation(
            "demo",
            "See it work, in a temporary folder, with no account.",
            Arg("office", "--office", "show a team on three hosts in the office, until Ctrl+C", FLAG),
            Arg("no_open", "--no-open", "only print the office's link", FLAG),
            does=CONTROL,
            example="--office",
        ),
    ),
}

# A command is in the module of its group, unless it is named here.
_MODULES = {
    **dict.fromkeys(("run", "attach"), "attach"),
    **dict.fromkeys(("status", "up", "down", "logs"), "daemon"),
    **{name: name for name in ("completion", "config", "doctor", "service")},
    "events": "following",
}
COMMANDS = {
    operation.name: (operation, _MODULES.get(operation.name, group.lower()))
    for groups in (GROUPS, LOCAL_GROUPS)
    for group, operations in groups.items()
    for operation in operations
}
# Only a terminal can watch, so the operation itself has no such argument.
_LIST, _WATCH = OPERATIONS["list"], Arg("watch", "--watch", "keep it up to date, until Ctrl+C", FLAG)
COMMANDS["list"] = (
    Operation("list", _LIST.summary, *_LIST.args, _WATCH, does=READING, example="--tree --watch"),
    "following",
)
COMMANDS |= FREQUENT
FAMILIES = {name.partition("_")[0] for name in COMMANDS if "_" in name}  # they take a second word
