"""The operations about hosts."""

from __future__ import annotations

from host_agent.base import arg
from host_agent.base.arguments import PROXIES, YES
from host_agent.base.spec import (
    CONTROL,
    PERSON,
    READING,
    Operation,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from host_agent.features.hosts.results import (
        DepartedHost,
        EnrolledHost,
        InviteView,
        ListedHost,
        LogLines,
        RepairView,
        RevokedHost,
        StatusView,
        StoppedDaemon,
    )
    from host_agent.operations.results import HostView
    from shared.fork import Side

_SIDES: tuple[Side, ...] = ("here", "relay")


class EnrollHost(
    Operation["EnrolledHost"], name="enroll", does=CONTROL, who=PERSON, example="lw1_… --name laptop"
):
    """Join this host to an account."""

    token: str = arg.text("TOKEN", "from `longwire invite` or `longwire-relay invite`; - reads it")
    name: str | None = arg.text("--name NAME", "this host's name", default=None)
    ca: str | None = arg.text("--ca FILE", "trust this certificate authority for the relay", default=None)
    private_network: bool = arg.flag("--private-network", "allow ws:// beyond this machine")
    proxies: dict[str, str] | None = PROXIES
    yes: bool = YES


class InviteHost(Operation["InviteView"], name="invite", does=CONTROL, who=PERSON, example="--expires 1h"):
    """Print a token that adds one host to this account."""

    expires: float = arg.duration("--expires DURATION", "how long it works", default=900)
    replace: str | None = arg.text(
        "--replace HOST", "revoke that offline host now, and give the new one its name", default=None
    )
    yes: bool = YES


class ListHosts(Operation["list[ListedHost]"], name="hosts", does=READING):
    """List this account's hosts."""


class HostRename(Operation["HostView"], name="host_rename", does=CONTROL, who=PERSON, example="desk"):
    """Give this host another name."""

    name: str = arg.text("NAME", "the new name")


class HostLeave(Operation["DepartedHost"], name="host_leave", does=CONTROL, who=PERSON):
    """Take this host out of its account. It keeps its agents."""

    yes: bool = YES


class HostTakeover(Operation["HostView"], name="host_takeover", does=CONTROL, who=PERSON):
    """Use this copy of a cloned host in place of the other."""

    yes: bool = YES


class RevokeHost(Operation["RevokedHost"], name="revoke", does=CONTROL, who=PERSON, example="old-laptop"):
    """Shut a host out for good."""

    host: str = arg.text("HOST", "its name or id")
    invited: bool = arg.flag("--invited", "also the hosts that it invited")
    yes: bool = YES


class RepairAccount(Operation["RepairView"], name="repair", does=CONTROL, who=PERSON, example="--keep here"):
    """Show two histories of the account, and choose one."""

    keep: Side | None = arg.choice(
        "--keep SIDE", "whose hosts stay: those here, or the relay's", choices=_SIDES, default=None
    )
    yes: bool = YES


class ShowStatus(Operation["StatusView"], name="status", does=READING, cli="daemon_cli"):
    """Show whether the daemon runs and the relay is connected."""


class StopDaemon(Operation["StoppedDaemon"], name="down", does=CONTROL, who=PERSON, cli="daemon_cli"):
    """Stop the daemon. Agents live on."""

    agents: bool = arg.flag("--agents", "stop the agents too")


class StartDaemon(
    Operation["StatusView"], name="up", does=CONTROL, local=True, cli="daemon_cli", example="--foreground"
):
    """Start the daemon. Any other command does so too."""

    foreground: bool = arg.flag("--foreground", "stay in this terminal")
    take_over: bool = arg.flag("--take-over", "take this home from a machine that has gone for good")


class ShowLogs(
    Operation["LogLines"],
    name="logs",
    does=READING,
    local=True,
    cli="daemon_cli",
    example="--lines 20 --follow",
):
    """Show the daemon's log."""

    lines: int = arg.count("--lines N", "how many of its last lines", default=200)
    follow: bool = arg.flag("--follow", "go on showing new ones")
