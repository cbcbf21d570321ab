"""What the operator's commands read and change in Redis."""

from msgspec import Struct

from relay.quota import Quota
from relay.store import keys
from relay.store.line import Caller
from relay.store.sweeper import each_account
from shared.codec import decode, encode


class Served(Struct):
    """What `serve` leaves for commands that run elsewhere."""

    url: str
    fingerprint: str
    quota: Quota


async def read_served(line: Caller) -> Served | None:
    url, fingerprint, quota = await line.call("HMGET", keys.SERVED, "url", "fingerprint", "quota")
    return Served(url.decode(), fingerprint.decode(), decode(quota or b"{}", Quota)) if url else None


async def record_served(line: Caller, served: Served) -> None:
    fields = ("url", served.url, "fingerprint", served.fingerprint, "quota", encode(served.quota))
    await line.call("HSET", keys.SERVED, *fields)


async def end_epochs(line: Caller) -> int:
    """Each account begins a new epoch at its next login. Returns how many there are."""
    accounts = {account async for account in each_account(line)}
    for account in accounts:
        await line.call("HDEL", keys.of(account, "state"), "epoch")
        await line.call("PUBLISH", keys.channel(account), "hosts")
    return len(accounts)
