"""The commands that set this host up and look it over."""

from host_agent.base.arguments import PROXIES, RECORD
from host_agent.base.spec import (
    CONTROL,
    DURATION,
    FLAG,
    HOST,
    PERSON,
    PLUMBING,
    READING,
    REST,
    Arg,
    Operation,
)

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
INTEGRATIONS = (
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
)
