"""What the operator's commands read and change in Redis."""

from msgspec import Struct

from relay.quota import Quota
from relay.store import keys
from relay.store.accounts import each_account
from relay.store.backend import Backend, scan_key
from relay.store.redis_connection import RedisCaller
from relay.store.scripts import Script
from shared.codec import decode, encode

_DISCARD = Script("discard")


class RelayDetails(Struct):
    """What `serve` records in Redis for commands that run elsewhere."""

    url: str
    fingerprint: str
    quota: Quota


async def read_details(redis: RedisCaller) -> RelayDetails | None:
    url, fingerprint, quota = await redis.call("HMGET", keys.SERVED, "url", "fingerprint", "quota")
    return RelayDetails(url.decode(), fingerprint.decode(), decode(quota or b"{}", Quota)) if url else None


async def record_details(redis: RedisCaller, details: RelayDetails) -> None:
    fields = ("url", details.url, "fingerprint", details.fingerprint, "quota", encode(details.quota))
    await redis.call("HSET", keys.SERVED, *fields)


async def note_readmission(backend: Backend, account: str) -> None:
    await backend.call("HSET", keys.READMITTED, account, await backend.now())


async def is_readmitted(redis: RedisCaller, account: str, since: int) -> bool:
    """Whether the account was readmitted at or after `since`, and has not been removed again."""
    when = await redis.call("HGET", keys.READMITTED, account)
    return (
        when is not None
        and int(when) >= since
        and not await redis.call("EXISTS", keys.of(account, "removed"))
    )


async def discard_messages(redis: RedisCaller) -> int:
    """Drop every waiting message and end every epoch, after Redis's files were replaced by older ones.

    Any of those messages may since have been reported as not delivered. Senders submit again the ones that
    were not. Returns how many accounts there are.
    """
    async for account in each_account(redis):
        async for found in scan_key(redis, "HSCAN", keys.of(account, "waiting"), "*"):
            names = [name.decode() for name in found[::2]]
            await _DISCARD.run(redis, account, {}, {}, keys.of_envelopes(names), names)
    return await end_epochs(redis)


async def end_epochs(redis: RedisCaller) -> int:
    """Each account begins a new epoch at its next login. Returns how many there are."""
    accounts = {account async for account in each_account(redis)}
    for account in accounts:
        await redis.call("HDEL", keys.of(account, "state"), "epoch")
        await redis.call("PUBLISH", keys.channel(account), "hosts")
    return len(accounts)
