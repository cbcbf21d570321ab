"""What the operator's commands print: records for `--json`, and the same as text."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal

from msgspec import Struct

from relay.quota import NAMES, Quota, format_amount
from relay.store.accounts import HostUsage, Usage


class Summary(Struct):
    id: str
    state: Literal["active", "removed"]
    hosts: list[str] = []
    hosts_online: int = 0
    messages: int = 0
    bytes: int = 0
    last_seen: str | None = None


class Host(Struct):
    id: str
    name: str
    state: Literal["online", "offline"]
    last_seen: str | None
    waiting_bytes: int


class Details(Struct):
    id: str
    last_seen: str | None
    used: dict[str, int]
    quota: dict[str, int]
    own_quota: dict[str, int]
    hosts: list[Host]


def listing(active: Sequence[Usage], removed: Sequence[str]) -> list[Summary]:
    return [*map(_summary, active), *(Summary(account, "removed") for account in removed)]


def listing_text(accounts: list[Summary]) -> str:
    if not accounts:
        return "No accounts. `longwire-relay invite` prints a token that creates one."
    rows = [
        (
            account.id,
            account.state,
            account.hosts_online,
            account.messages,
            format_amount("bytes", account.bytes),
            account.last_seen,
            ", ".join(account.hosts),
        )
        for account in accounts
    ]
    return _table(["ACCOUNT", "STATE", "ONLINE", "MESSAGES", "BYTES", "LAST SEEN", "HOSTS"], rows)


def details(usage: Usage, relays: Quota) -> Details:
    return Details(
        id=usage.id,
        last_seen=_moment(usage.last_seen),
        used=usage.used,
        quota={name: usage.own_quota.get(name, relays[name]) for name in NAMES},
        own_quota=usage.own_quota,
        hosts=list(map(_host, usage.hosts)),
    )


def details_text(account: Details) -> str:
    quotas = [
        (
            name,
            format_amount(name, account.used[name]),
            format_amount(name, amount),
            "account" if name in account.own_quota else "relay",
        )
        for name, amount in account.quota.items()
    ]
    hosts = [
        (host.name, host.id[:8], host.state, format_amount("bytes", host.waiting_bytes), host.last_seen)
        for host in account.hosts
    ]
    return "\n\n".join(
        [
            f"Account {account.id}",
            _table(["QUOTA", "USED", "OF", "SET FOR"], quotas),
            _table(["HOST", "ID", "STATE", "WAITING", "LAST SEEN"], hosts),
        ]
    )


def _summary(usage: Usage) -> Summary:
    return Summary(
        id=usage.id,
        state="active",
        hosts=[host.name for host in usage.hosts],
        hosts_online=sum(host.online for host in usage.hosts),
        messages=usage.used["messages"],
        bytes=usage.used["bytes"],
        last_seen=_moment(usage.last_seen),
    )


def _host(usage: HostUsage) -> Host:
    return Host(
        id=usage.id,
        name=usage.name,
        state="online" if usage.online else "offline",
        last_seen=_moment(usage.last_seen),
        waiting_bytes=usage.waiting_bytes,
    )


def _moment(millis: int) -> str | None:
    return datetime.fromtimestamp(millis // 1000, UTC).strftime("%Y-%m-%dT%H:%M:%SZ") if millis else None


def _table(headings: list[str], rows: Sequence[Sequence[object]]) -> str:
    lines = [headings, *(["" if cell is None else str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
