"""Shared Tasks in Redis. An account reaches only another's share that it has a token for, and its feeds."""

from relay.errors import Refused
from relay.store import keys
from relay.store.host_store import HostStore
from relay.store.redis_connection import Argument, RedisCaller
from relay.store.scripts import Script
from shared import limits, wire

_OFFER = Script("offer")
_ACCEPT = Script("accept")
_VISIT = Script("visit")
_BUDGET = limits.CHUNK // 2
_WHY_NOT = {
    b"used": "has already been used",
    b"expired": "has expired",
    b"closed": "has expired, or its share has been ended",
}
_GET_ANOTHER = "Ask for a new one, from `longwire task share`."


async def offer(store: HostStore, request: wire.Offer) -> wire.Offered:
    args: dict[str, Argument] = {
        "share": request.share,
        "expires": request.expires,
        "close": int(request.close),
        "most": limits.SHARE_PLACES,
    }
    state, claim = await store.run(_OFFER, args)
    return wire.Offered(claim=claim, closed=state == b"closed")


async def accept(redis: RedisCaller, request: wire.Accept) -> None:
    args: dict[str, Argument] = {
        "share": request.share,
        "claim": request.claim,
        "only_asks": int(request.only_asks),
    }
    outcome = await _ACCEPT.run(redis, request.account, args)
    if outcome == b"unknown":
        raise Refused("unknown_share", f"This relay does not know that token. {_GET_ANOTHER}")
    if outcome != b"fits":
        raise Refused("invalid_token", f"That token {_WHY_NOT[outcome]}. {_GET_ANOTHER}")


async def visit(redis: RedisCaller, request: wire.Visit, feed: str) -> wire.Visited:
    args: dict[str, Argument] = {
        "share": request.share,
        "cursor": request.cursor,
        "epoch": request.epoch,
        "budget": _BUDGET,
    }
    outcome, *page = await _VISIT.run(redis, request.account, args, keys.of_feed(feed, ""))
    if not page:
        return wire.Visited(closed=outcome == b"closed")
    epoch, cursor, more, found, online = page
    return wire.Visited(
        records=[(field[:32].decode(), wire.Record(field[32:].decode(), value)) for field, value in found],
        cursor=cursor,
        epoch=epoch.decode(),
        more=bool(more),
        online=[host.decode() for host in online],
    )
