"""The operator's commands other than `serve`."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from relay.data_dir import DataDir
from relay.errors import RedisTrouble
from relay.private_redis import PrivateRedis
from relay.quota import Quota
from relay.settings import DEFAULT_LISTEN
from relay.store import accounts, upkeep
from relay.store.accounts import Usage
from relay.store.backend import Backend
from relay.store.connect import connect
from relay.tickets import TicketIssuer
from shared.errors import LongwireError
from shared.tokens import SignupToken
from shared.urls import check_url

_PATIENCE = 600.0


async def invite(data: DataDir, redis: str | None, public_url: str | None, ttl: int) -> SignupToken:
    """A ticket is only a signature, so Redis is needed only where nothing else knows the URL."""
    issuer = TicketIssuer(data.secret())
    url = public_url or data.recorded_url()
    if redis and not url:
        async with _connected(redis, "Check --redis, or give --public-url.") as backend:
            details = await upkeep.read_details(backend)
        if details and details.fingerprint != issuer.fingerprint:
            raise LongwireError(
                "wrong_secret",
                "The relay on that Redis has another secret, and would refuse the token. "
                "Give the same --data or LONGWIRE_RELAY_SECRET as `serve` has.",
            )
        url = details.url if details else None
    return issuer.issue(check_url(url or f"ws://{DEFAULT_LISTEN}"), time.time_ns() // 1_000_000 + ttl)


async def list_accounts(backend: Backend) -> tuple[list[Usage], list[str]]:
    """The accounts in use, the last seen first, and the ids of the removed ones."""
    in_use = {account async for account in accounts.each_account(backend)}
    found = [await accounts.usage(backend, account) for account in in_use]
    removed = sorted({account async for account in accounts.each_removed(backend)})
    return sorted(filter(None, found), key=lambda usage: -usage.last_seen), removed


async def usage(backend: Backend, name: str, changes: Mapping[str, int | None] = {}) -> tuple[Usage, Quota]:
    """The account after these changes to its quota, and the relay's quota."""
    account = await _find(accounts.each_account(backend), name, "account")
    await accounts.set_quota(backend, account, changes)
    if (found := await accounts.usage(backend, account)) is None:
        raise _not_found(name, "account")
    details = await upkeep.read_details(backend)
    return found, details.quota if details else Quota()


async def readmit(backend: Backend, name: str) -> str:
    account = await _find(accounts.each_removed(backend), name, "removed account")
    await upkeep.note_readmission(backend, account)
    await accounts.readmit(backend, account)
    return account


@asynccontextmanager
async def storage(data: DataDir, redis: str | None, may_be_new: bool = False) -> AsyncIterator[Backend]:
    """The relay's Redis. A private one is started for the moment if its relay isn't running."""
    if redis:
        async with _connected(redis, "Check --redis.") as backend:
            yield backend
        return
    if may_be_new:
        with data.in_use():
            (data.path / "redis").mkdir(mode=0o700, exist_ok=True)
    elif not (data.path / "redis").is_dir():
        raise LongwireError(
            "no_redis", f"No relay has kept its Redis in {data.path}. Give --data or --redis."
        )
    private = PrivateRedis(data)
    async with private.reachable(), _connected(private.url, "Try again.") as backend:
        yield backend


async def _find(candidates: AsyncIterator[str], name: str, what: str) -> str:
    found = {account async for account in candidates if account.startswith(name)}
    if len(found) > 1:
        raise LongwireError(
            "ambiguous_target", f"{len(found)} accounts' ids begin with {name}. Give more of it."
        )
    if not found:
        raise _not_found(name, what)
    return found.pop()


def _not_found(name: str, what: str) -> LongwireError:
    return LongwireError(
        "unknown_account", f"There is no {what} {name}. `longwire-relay accounts` lists them."
    )


@asynccontextmanager
async def _connected(url: str, next_step: str) -> AsyncIterator[Backend]:
    try:
        async with asyncio.timeout(_PATIENCE), connect(url) as backend:
            yield backend
    except (RedisTrouble, TimeoutError) as error:
        cause = error.cause if isinstance(error, RedisTrouble) else "it stopped answering"
        raise LongwireError(
            "redis_unreachable", f"Can't use Redis: {cause.rstrip('.')}. {next_step}"
        ) from None
