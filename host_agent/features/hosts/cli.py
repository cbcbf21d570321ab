"""The commands about the account and its hosts."""

from __future__ import annotations

import os

from host_agent.base.proxies import proxy_variables
from host_agent.cli_support import output
from host_agent.cli_support.calling import call
from host_agent.cli_support.parsing import Invocation
from host_agent.cli_support.runners import runs, shows
from host_agent.features.hosts.commands import (
    EnrollHost,
    HostLeave,
    HostRename,
    HostTakeover,
    InviteHost,
    ListHosts,
    RepairAccount,
    RevokeHost,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from host_agent.features.hosts.results import DepartedHost, ListedHost


def run_enroll(invocation: Invocation[EnrollHost]) -> int:
    args = invocation.args
    args.token = invocation.inputs.token(args.token)
    args.proxies = proxy_variables(os.environ)
    if args.ca is not None:
        text = invocation.inputs.text_of(args.ca, "invalid_ca")
        args.ca = text.encode("ascii", errors="ignore").decode() or "empty"
    return call(invocation, lambda host: f"Enrolled as {host['name']}, and connected.")


def _so_far(host: DepartedHost) -> str:
    return "" if host["recorded"] else " So far only this host knows."


def _row(host: ListedHost) -> list[object]:
    notes = {
        "this host": host["this_host"],
        "pending": host["pending"],
        f"revocation seen by {', '.join(host['seen_by'] or ())}": host["seen_by"],
        f"has `{host['access_here']}` here": host["access_here"] != "control",
        f"gives this host `{host['access_there']}`": host["access_there"] != "control",
    }
    note = "; ".join(words for words, holds in notes.items() if holds)
    return [host["name"], host["id"][:8], host["state"], output.moment(host["last_seen"]), note]


RUNNERS = (
    runs(EnrollHost, run_enroll),
    shows(InviteHost, lambda invite: invite["token"]),
    shows(ListHosts, lambda hosts: output.table("NAME ID STATE LAST-SEEN NOTE", list(map(_row, hosts)))),
    shows(HostRename, lambda host: f"This host is now named {host['name']}."),
    shows(HostLeave, lambda host: f"{host['name']} has left its account, and works alone.{_so_far(host)}"),
    shows(HostTakeover, lambda host: f"This copy is taking over as {host['name']}."),
    shows(
        RevokeHost,
        lambda host: (
            f"{host['name']} is {'revoked' if host['recorded'] else 'shut out here'}.{_so_far(host)}"
        ),
    ),
    shows(RepairAccount, lambda result: result["text"]),
)
