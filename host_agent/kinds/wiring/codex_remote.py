"""Divides Codex's arguments between its app-server and an interface that runs with `--remote`."""

import re
from itertools import takewhile

from msgspec import Struct

from host_agent.kinds.flags import take_flag

# Any other flag is refused with --remote, or is silently lost on its way to the server, as a profile is.
_FOR_THE_INTERFACE = (
    *("-m", "--model", "-i", "--image", "-C", "--cd", "--search", "--no-alt-screen"),
    *("--last", "--all", "--include-non-interactive"),
)
_FOR_BOTH = ("-c", "--config", "--enable", "--disable")
_BYPASS = ("--dangerously-bypass-approvals-and-sandbox", "--yolo")
_PERMISSION_KEY = re.compile(r"\W*(sandbox|approval|permissions|default_permissions|profile)\w*")


class NeedsLocal(Exception):
    """These arguments would mean something else, or nothing, with `--remote`."""


class Remote(Struct, frozen=True):
    server: list[str]
    interface: list[str]
    permissions: dict[str, str]  # as a request that opens a thread takes them


def divide(args: list[str], cwd: str) -> Remote:
    _, args = take_flag(args, {"--no-daemon"}, has_value=False)
    # An interface that is given these refuses to resume anything.
    sandboxes, args = take_flag(args, {"-s", "--sandbox"})
    policies, args = take_flag(args, {"-a", "--ask-for-approval"})
    if take_flag(args, _BYPASS, has_value=False)[0]:
        args = take_flag(args, _BYPASS, has_value=False)[1]
        sandboxes, policies = [*sandboxes, "danger-full-access"], [*policies, "never"]
    if len(sandboxes) > 1 or len(policies) > 1:
        raise NeedsLocal("its arguments set its permissions twice")
    flags = [word.partition("=")[0] for word in takewhile("--".__ne__, args) if word.startswith("-")]
    others = [flag for flag in flags if flag not in _FOR_THE_INTERFACE + _FOR_BOTH]
    others += [
        f"-c {key[0]}" for key in map(_PERMISSION_KEY.match, take_flag(args, {"-c", "--config"})[0]) if key
    ]
    if others:
        raise NeedsLocal(f"Codex's server can't be given {others[0][:40]}")

    server = [f"--config={value}" for value in take_flag(args, {"-c", "--config"})[0]]
    for flag in ("--enable", "--disable"):
        server += [f"{flag}={value}" for value in take_flag(args, {flag})[0]]
    server += [f"--config=sandbox_mode={value}" for value in sandboxes]
    server += [f"--config=approval_policy={value}" for value in policies]
    # Without a folder, it skips the question whether to trust that.
    folder = [] if {"-C", "--cd"} & set(flags) else ["--cd", cwd]
    permissions = [("sandbox", value) for value in sandboxes] + [
        ("approvalPolicy", each) for each in policies
    ]
    return Remote(server, [*folder, *args], dict(permissions))
