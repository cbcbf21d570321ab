"""The commands about the account and its hosts."""

import os

from host_agent.base.proxies import proxy_variables
from host_agent.cli_support import inputs, output
from host_agent.cli_support.calling import call
from host_agent.cli_support.output import Json
from host_agent.cli_support.parsing import Invocation


def run_enroll(invocation: Invocation) -> int:
    args = invocation.args
    args["token"] = inputs.token(args["token"])
    args["proxies"] = proxy_variables(os.environ)
    if args["ca"] is not None:
        text = inputs.text_of(args["ca"], "invalid_ca")
        args["ca"] = text.encode("ascii", errors="ignore").decode() or "empty"
    return call(invocation, lambda host: f"Enrolled as {host['name']}, and connected.")


def run_invite(invocation: Invocation) -> int:
    return call(invocation, lambda invite: invite["token"])


def run_hosts(invocation: Invocation) -> int:
    return call(
        invocation, lambda hosts: output.table("NAME ID STATE LAST-SEEN NOTE", list(map(_row, hosts)))
    )


def run_host_rename(invocation: Invocation) -> int:
    return call(invocation, lambda host: f"This host is now named {host['name']}.")


def run_host_leave(invocation: Invocation) -> int:
    return call(
        invocation, lambda host: f"{host['name']} has left its account, and works alone.{_so_far(host)}"
    )


def run_host_takeover(invocation: Invocation) -> int:
    return call(invocation, lambda host: f"This copy is taking over as {host['name']}.")


def run_revoke(invocation: Invocation) -> int:
    return call(
        invocation,
        lambda host: (
            f"{host['name']} is {'revoked' if host['recorded'] else 'shut out here'}.{_so_far(host)}"
        ),
    )


def run_repair(invocation: Invocation) -> int:
    return call(invocation, lambda result: result["text"])


def _so_far(host: Json) -> str:
    return "" if host["recorded"] else " So far only this host knows."


def _row(host: Json) -> list[object]:
    notes = {
        "this host": host["this_host"],
        "pending": host["pending"],
        f"revocation seen by {', '.join(host['seen_by'] or ())}": host["seen_by"],
        f"has `{host['access_here']}` here": host["access_here"] != "control",
        f"gives this host `{host['access_there']}`": host["access_there"] != "control",
    }
    note = "; ".join(words for words, holds in notes.items() if holds)
    return [host["name"], host["id"][:8], host["state"], output.moment(host["last_seen"]), note]
