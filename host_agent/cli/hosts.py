"""The commands about this host, its daemon and its account."""

import os
import sys
import time
from collections import deque
from typing import Any

from host_agent.base.autostart import daemon_command, daemon_environment, wait_until_gone
from host_agent.base.client import Client, NotRunning
from host_agent.base.connecting import connect
from host_agent.base.home import Home
from host_agent.base.proxies import proxy_variables
from host_agent.base.text import decode_text
from host_agent.cli import output
from host_agent.cli.calling import begin, call, show
from host_agent.cli.parsing import Invocation, read_file
from shared import limits
from shared.errors import LongwireError

Json = dict[str, Any]


def run_enroll(invocation: Invocation) -> int:
    args = invocation.args
    if args["token"] == "-":
        is_typed = os.isatty(0)
        args["token"] = input("Token: ") if is_typed else _text_of("-", "invalid_token")
    args["proxies"] = proxy_variables(os.environ)
    if args["ca"] is not None:
        args["ca"] = _text_of(args["ca"], "invalid_ca").encode("ascii", errors="ignore").decode() or "empty"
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
    return call(invocation, lambda host: f"{host['name']} has left its account, and works alone.")


def run_revoke(invocation: Invocation) -> int:
    return call(invocation, lambda host: f"{host['name']} is revoked.")


def run_repair(invocation: Invocation) -> int:
    return call(invocation, lambda result: result["text"])


def run_status(invocation: Invocation) -> int:
    home = Home()
    try:
        return call(invocation, _status, Client(home))
    except NotRunning:
        from host_agent.link.standing import standing

        host, relay = standing(home)
        show(invocation, {"result": {"running": False, "pid": None, "host": host, "relay": relay}}, _status)
        return 0


def run_up(invocation: Invocation) -> int:
    home = Home()
    if invocation.args["foreground"]:
        os.execve(sys.executable, daemon_command(home), daemon_environment())
    return call(Invocation("status", {}, b"", invocation.as_json, None), _status, connect(home))


def run_down(invocation: Invocation) -> int:
    home = Home()
    try:
        # Agents outlive a daemon, so stopping them may take a new one.
        client = (
            connect(home) if invocation.args["agents"] and os.path.exists(home.database) else Client(home)
        )
    except NotRunning:
        show(invocation, {"result": {"running": False}}, lambda _: "The daemon is not running.")
        return 0
    answer = begin(invocation, client).answer()
    wait_until_gone(answer["result"].pop("pid"))
    left = answer["result"]["agents"]
    note = f" Agents still running: {left}. `longwire down --agents` stops them too." if left else ""
    show(invocation, answer, lambda _: f"The daemon has stopped.{note}")
    return 0


def run_logs(invocation: Invocation) -> int:
    path = Home().log
    if invocation.args["follow"] and invocation.as_json:
        raise LongwireError("usage", "--follow never ends, so it can't print one JSON value. Leave one out.")
    lines, position = _read_log(path, 0)
    last = list(deque(lines, invocation.args["lines"]))
    show(invocation, {"result": {"path": path, "lines": last}}, lambda _: "\n".join(last))
    while invocation.args["follow"]:
        time.sleep(0.2)
        lines, position = _read_log(path, position)
        output.result("\n".join(lines))
        sys.stdout.flush()
    return 0


def _read_log(path: str, position: int) -> tuple[list[str], int]:
    try:
        with open(path, "rb") as log:
            log.seek(position if position <= os.path.getsize(path) else 0)  # it may have been rotated
            return log.read().decode(errors="replace").splitlines(), log.tell()
    except OSError:
        return [], 0


def _text_of(path: str, code: str) -> str:
    try:
        return decode_text(read_file(path, limits.MIB))
    except ValueError:
        raise LongwireError(
            code, f"{'Standard input' if path == '-' else path} is not text. Check it."
        ) from None


def _row(host: Json) -> list[object]:
    note = (
        f"revocation seen by {', '.join(host['seen_by'])}"
        if host["seen_by"]
        else host["this_host"] and "this host"
    )
    return [host["name"], host["id"][:8], host["state"], (host["last_seen"] or "")[:19], note]


def _status(status: Json) -> str:
    relay = (
        "none; this host works alone until you run `longwire enroll`" if status["relay"] == "none" else None
    )
    lines = output.fields(
        {
            "daemon": f"running, pid {status['pid']}"
            if status["running"]
            else "not running; `longwire up` starts it",
            "host": status["host"],
            "relay": relay or f"{status['relay']} {status.get('relay_url') or ''}",
            "problem": status.get("problem") and status["problem"]["message"],
            "incidents": ", ".join(f"{sort} {count}" for sort, count in status.get("incidents", {}).items()),
            "agents": status["running"] and f"{status['agents']} running",
        }
    )
    return "\n".join([lines, *(f"{news['time'][:19]}  {news['text']}" for news in status.get("news", ()))])
