"""The operations about hosts."""

from host_agent.base.arguments import PROXIES, YES
from host_agent.base.spec import CONTROL, COUNT, DURATION, FLAG, PERSON, READING, Arg, Operation

COMMANDS = (
    Operation(
        "enroll",
        "Join this host to an account.",
        Arg("token", "TOKEN", "from `longwire invite` or `longwire-relay invite`; - reads it", required=True),
        Arg("name", "--name NAME", "this host's name"),
        Arg("ca", "--ca FILE", "trust this certificate authority for the relay"),
        Arg("private_network", "--private-network", "allow ws:// beyond this machine", FLAG),
        PROXIES,
        YES,
        does=CONTROL,
        who=PERSON,
        example="lw1_… --name laptop",
    ),
    Operation(
        "invite",
        "Print a token that adds one host to this account.",
        Arg("expires", "--expires DURATION", "how long it works", DURATION, default=900),
        Arg("replace", "--replace HOST", "revoke that offline host now, and give the new one its name"),
        YES,
        does=CONTROL,
        who=PERSON,
        example="--expires 1h",
    ),
    Operation("hosts", "List this account's hosts.", does=READING),
    Operation(
        "host_rename",
        "Give this host another name.",
        Arg("name", "NAME", "the new name", required=True),
        does=CONTROL,
        who=PERSON,
        example="desk",
    ),
    Operation(
        "host_leave",
        "Take this host out of its account. It keeps its agents.",
        YES,
        does=CONTROL,
        who=PERSON,
    ),
    Operation(
        "host_takeover",
        "Use this copy of a cloned host in place of the other.",
        YES,
        does=CONTROL,
        who=PERSON,
    ),
    Operation(
        "revoke",
        "Shut a host out for good.",
        Arg("host", "HOST", "its name or id", required=True),
        Arg("invited", "--invited", "also the hosts that it invited", FLAG),
        YES,
        does=CONTROL,
        who=PERSON,
        example="old-laptop",
    ),
    Operation(
        "repair",
        "Show two histories of the account, and choose one.",
        Arg("keep", "--keep SIDE", "whose hosts stay: those here, or the relay's", choices=("here", "relay")),
        YES,
        does=CONTROL,
        who=PERSON,
        example="--keep here",
    ),
    Operation("status", "Show whether the daemon runs and the relay is connected.", does=READING),
    Operation(
        "down",
        "Stop the daemon. Agents live on.",
        Arg("agents", "--agents", "stop the agents too", FLAG),
        does=CONTROL,
        who=PERSON,
    ),
)

# These work without a daemon.
LOCAL = (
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
)
