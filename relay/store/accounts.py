"""An account as a whole: what it holds, its quota, and its end."""

import logging
from collections.abc import AsyncIterator, Mapping

from msgspec import Struct

from relay.store import keys
from relay.store.backend import Backend, scan_key
from relay.store.redis_connection import Argument, RedisCaller
from relay.store.scripts import Script
from shared import limits
from shared.roster import HostAdded, HostRenamed, read_entry

log = logging.getLogger(__name__)

_USAGE = Script("usage")
_SET_QUOTA = Script("set_quota")
_CLOSE = Script("close_account")


class HostUsage(Struct):
    id: str
    name: str
    online: bool
    last_seen: int
    waiting_bytes: int


class Usage(Struct):
    id: str
    last_seen: int
    hosts: list[HostUsage]
    used: dict[str, int]  # under the names of the quotas
    own_quota: dict[str, int]


async def usage(backend: Backend, account: str) -> Usage | None:
    if not (found := await _USAGE.run(backend, account, {})):
        return None
    present, quota, last_seen, messages, size, fates, feed_bytes = found
    names = _host_names(await backend.call("LRANGE", keys.of(account, "roster"), 0, -1))
    hosts = [
        HostUsage(host.decode(), names.get(host.decode(), ""), bool(online), seen, waiting)
        for host, online, seen, waiting, _ in present
    ]
    used = {
        "hosts": len(hosts),
        "messages": messages,
        "bytes": size,
        "fates": fates,
        "feed_bytes": feed_bytes,
        "call_bytes": sum(calls for *_, calls in present),
    }
    own = {name.decode(): int(amount) for name, amount in zip(quota[::2], quota[1::2], strict=True)}
    return Usage(account, last_seen, sorted(hosts, key=lambda host: host.name), used, own)


async def set_quota(backend: Backend, account: str, changes: Mapping[str, int | None]) -> None:
    """Every script reads the quota from Redis, so it holds on all replicas at once."""
    pairs: list[Argument] = []
    for name, amount in changes.items():
        pairs += [name, "" if amount is None else amount]
    await _SET_QUOTA.run(backend, account, {}, {}, (), pairs)


async def remove(backend: Backend, account: str) -> None:
    """Delete all keys but one, which keeps the account from restoring itself. A sweep finishes the job."""
    await _CLOSE.run(backend, account, {"idle": ""})
    while names := await _keys_of(backend, account):
        for start in range(0, len(names), limits.MAX_BATCH):
            await _CLOSE.run(backend, account, {"idle": ""}, {}, names[start : start + limits.MAX_BATCH])
    await backend.call("SREM", keys.ACCOUNTS, account)


async def readmit(backend: Backend, account: str) -> None:
    await remove(backend, account)  # what a removal left behind must not be counted anew
    await backend.call("DEL", keys.of(account, "removed"))


async def each_account(redis: RedisCaller) -> AsyncIterator[str]:
    async for found in scan_key(redis, "SSCAN", keys.ACCOUNTS, "*"):
        for account in found:
            yield account.decode()


async def each_removed(backend: Backend) -> AsyncIterator[str]:
    async for found in backend.scan(keys.of("*", "removed")):
        for key in found:
            yield keys.parse(key)[0]


async def retire_if_idle(backend: Backend, account: str) -> None:
    """Drop an account that nobody uses. A host that does return restores it, as into an empty Redis."""
    used = await backend.call("HGET", keys.of(account, "state"), "used")
    if used and await backend.now() - int(used) < limits.ACCOUNT_RETENTION:
        return
    names = await _keys_of(backend, account)
    if await _CLOSE.run(backend, account, {"idle": limits.ACCOUNT_RETENTION}, {}, names):
        await backend.call("SREM", keys.ACCOUNTS, account)
        if await backend.call("EXISTS", keys.of(account, "roster")):  # it has just come back
            await backend.call("SADD", keys.ACCOUNTS, account)
        elif used:
            log.info("account retired", extra={"account": account})


def _host_names(roster: list[bytes]) -> dict[str, str]:
    """This avoids `Roster`, which would verify every signature of every account that is listed."""
    names = {}
    for entry in map(read_entry, roster):
        if isinstance(entry, HostAdded):
            names[entry.keys.host_id] = entry.name
        elif isinstance(entry, HostRenamed):
            names[entry.by] = entry.name
    return names


async def _keys_of(backend: Backend, account: str) -> list[str]:
    names = [keys.parse(key)[1] async for found in backend.scan(keys.of(account, "*")) for key in found]
    return [name for name in names if name != "removed"]
