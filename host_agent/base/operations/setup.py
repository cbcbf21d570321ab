"""The commands that set this host up and look it over."""

from host_agent.base.operations.arguments import PROXIES, RECORD
from host_agent.base.spec import CONTROL, FLAG, HOST, PERSON, PLUMBING, READING, REST, Arg, Operation

COMMANDS = (
    Operation(
        "events",
        "Print a line of JSON for each change, until Ctrl+C.",
        Arg("follow", "--follow", "from now on", FLAG, required=True),
        does=READING,
        who=PERSON,
        example="--follow",
    ),
)
INTERNAL = (
    Operation("checkup", "The daemon's part of `doctor`.", PROXIES, does=PLUMBING),
    Operation("ping", "Answer with this host's version.", RECORD, does=READING, who=HOST),
)

# These work without a daemon.
LOCAL = (
    Operation(
        "completion",
        "Print the script that completes commands, agents and hosts.",
        Arg("shell", "SHELL", required=True, choices=("bash", "zsh")),
        Arg("words", "WORDS", "a command line, whose last word is completed instead", REST),
        does=READING,
        example="bash",
    ),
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
