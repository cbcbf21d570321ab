"""What the operator's commands read and change in Redis."""

from msgspec import Struct

from relay.store import keys
from relay.store.line import Caller
from relay.store.sweeper import each_account


class Served(Struct):
    """What `serve` leaves for an `invite` that runs elsewhere."""

    url: str
    fingerprint: str


async def read_served(line: Caller) -> Served | None:
    url, fingerprint = await line.call("HMGET", keys.SERVED, "url", "fingerprint")
    return Served(url.decode(), fingerprint.decode()) if url and fingerprint else None


async def record_served(line: Caller, served: Served) -> None:
    await line.call("HSET", keys.SERVED, "url", served.url, "fingerprint", served.fingerprint)


async def end_epochs(line: Caller) -> int:
    """Each account begins a new epoch at its next login. Returns how many there are."""
    accounts = {account async for account in each_account(line)}
    for account in accounts:
        await line.call("HDEL", keys.of(account, "state"), "epoch")
        await line.call("PUBLISH", keys.channel(account), "hosts")
    return len(accounts)
