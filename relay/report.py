"""What the operator's commands print: records for `--json`, and the same as text."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, Literal

from msgspec import Struct

from relay.quota import NAMES, Quota, format_amount
from relay.store.accounts import HostUsage, Usage
from shared.names import IsTime

_Time = Annotated[str, IsTime]


class AccountSummary(Struct):
    id: str
    state: Literal["active", "removed"]
    hosts: list[str] = []
    hosts_online: int = 0
    messages: int = 0
    bytes: int = 0
    last_seen: _Time | None = None


class AccountHost(Struct):
    id: str
    name: str
    state: Literal["online", "offline"]
    last_seen: _Time | None
    waiting_bytes: int


class AccountDetails(Struct):
    """An account on a relay. `used` and `quota` have `bytes`, `call_bytes`, `fates`, `feed_bytes`,
    `hosts` and `messages`.
    """

    id: str
    last_seen: _Time | None
    used: dict[str, int]
    quota: dict[str, int]
    own_quota: Annotated[dict[str, int], "those that are set for this account"]
    hosts: list[AccountHost]


class Listening(Struct):
    listen: str
    url: str


class AccountToken(Struct):
    token: str


class Removal(Struct):
    removed: Annotated[str, "the account's id"]


class Readmission(Struct):
    readmitted: Annotated[str, "the account's id"]


class SavedAccounts(Struct):
    accounts: int
    removed: int


class NewEpochs(Struct):
    accounts: Annotated[int, "how many begin a new epoch"]


def listing(active: Sequence[Usage], removed: Sequence[str]) -> list[AccountSummary]:
    return [*map(_summary, active), *(AccountSummary(account, "removed") for account in removed)]


def listing_text(accounts: list[AccountSummary]) -> str:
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


def details(usage: Usage, relays: Quota) -> AccountDetails:
    return AccountDetails(
        id=usage.id,
        last_seen=_moment(usage.last_seen),
        used=usage.used,
        quota={name: usage.own_quota.get(name, relays[name]) for name in NAMES},
        own_quota=usage.own_quota,
        hosts=list(map(_host, usage.hosts)),
    )


def details_text(account: AccountDetails) -> str:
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


def _summary(usage: Usage) -> AccountSummary:
    return AccountSummary(
        id=usage.id,
        state="active",
        hosts=[host.name for host in usage.hosts],
        hosts_online=sum(host.online for host in usage.hosts),
        messages=usage.used["messages"],
        bytes=usage.used["bytes"],
        last_seen=_moment(usage.last_seen),
    )


def _host(usage: HostUsage) -> AccountHost:
    return AccountHost(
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
