"""What the operator's commands read and change in Redis."""

from msgspec import Struct

from relay.quota import Quota
from relay.store import keys
from relay.store.accounts import each_account
from relay.store.backend import Backend, scan_key
from relay.store.line import Caller
from relay.store.scripts import Script
from shared.codec import decode, encode

_DISCARD = Script("discard")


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


async def note_readmission(backend: Backend, account: str) -> None:
    await backend.call("HSET", keys.READMITTED, account, await backend.now())


async def is_readmitted(line: Caller, account: str, since: int) -> bool:
    """And not removed again."""
    when = await line.call("HGET", keys.READMITTED, account)
    return (
        when is not None and int(when) >= since and not await line.call("EXISTS", keys.of(account, "removed"))
    )


async def disown_data(line: Caller) -> int:
    """After Redis has gone back. A message in it may since have been called not delivered, so none stays.

    Their senders submit the others again. Returns how many accounts there are.
    """
    async for account in each_account(line):
        async for found in scan_key(line, "HSCAN", keys.of(account, "waiting"), "*"):
            names = [name.decode() for name in found[::2]]
            await _DISCARD.run(line, account, {}, {}, keys.of_envelopes(names), names)
    return await end_epochs(line)


async def end_epochs(line: Caller) -> int:
    """Each account begins a new epoch at its next login. Returns how many there are."""
    accounts = {account async for account in each_account(line)}
    for account in accounts:
        await line.call("HDEL", keys.of(account, "state"), "epoch")
        await line.call("PUBLISH", keys.channel(account), "hosts")
    return len(accounts)
