"""The operator's commands other than `serve`."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from relay.authority import Authority
from relay.data_dir import DataDir
from relay.errors import RedisTrouble
from relay.private_redis import PrivateRedis
from relay.settings import DEFAULT_LISTEN
from relay.store import upkeep
from relay.store.backend import Backend
from relay.store.connect import connect
from shared.errors import LongwireError
from shared.tokens import SignupToken
from shared.urls import check_url

_PATIENCE = 600.0


async def invite(data: DataDir, redis: str | None, public_url: str | None, ttl: int) -> SignupToken:
    """A ticket is only a signature, so Redis is needed only where nothing else knows the URL."""
    authority = Authority(data.secret())
    url = public_url or data.recorded_url()
    if redis and not url:
        async with _connected(redis, "Check --redis, or give --public-url.") as line:
            served = await upkeep.read_served(line)
        if served and served.fingerprint != authority.fingerprint:
            raise LongwireError(
                "wrong_secret",
                "The relay on that Redis has another secret, and would refuse the token. "
                "Give the same --data or LONGWIRE_RELAY_SECRET as `serve` has.",
            )
        url = served.url if served else None
    return authority.issue(check_url(url or f"ws://{DEFAULT_LISTEN}"), time.time_ns() // 1_000_000 + ttl)


async def rotate_epochs(data: DataDir, redis: str | None) -> int:
    """Returns the number of accounts."""
    if redis:
        async with _connected(redis, "Check --redis.") as line:
            return await upkeep.end_epochs(line)
    if not (data.path / "redis").is_dir():
        raise LongwireError(
            "no_redis", f"No relay has kept its Redis in {data.path}. Give --data or --redis."
        )
    # After a restore this runs before `serve`, so that no host ever hears the old epoch.
    private = PrivateRedis(data)
    async with private.reachable(), _connected(private.url, "Try again.") as line:
        return await upkeep.end_epochs(line)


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
