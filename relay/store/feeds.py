"""Feeds: each host's latest sealed value per key, which the others follow from a cursor."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from relay.errors import Refused
from relay.store import keys
from relay.store.host_store import HostStore
from relay.store.redis_connection import Argument
from relay.store.scripts import Script
from shared import limits
from shared.wire import Publish, Record, Records

_PUBLISH = Script("publish")
_READ = Script("read_feed")
_BUDGET = limits.CHUNK // 2  # leaves room in a frame for base64, and for the record that exceeds the budget
_FULL = "The relay holds all the records that it may. Publish fewer, with reset."


class Page(Struct):
    cursor: int
    more: bool
    frames: list[Records]


async def publish(store: HostStore, requests: Sequence[Publish]) -> list[Refused | None]:
    """Store the records, and return each request's refusal, or None."""
    names: list[str] = []
    more_args: list[Argument] = []
    for request in requests:
        latest: dict[str, bytes] = {}
        for record in request.records:
            latest.pop(record.key, None)
            latest[record.key] = record.value
        names += keys.of_feed(request.feed, store.host).values()
        more_args += (request.feed, int(request.reset), len(latest))
        for pair in latest.items():
            more_args += pair
    args = {
        "feed_records": limits.FEED_RECORDS,
        "account_feeds": limits.ACCOUNT_FEEDS,
        "account_bytes": store.quota["feed_bytes"],
    }
    [outcomes] = await store.run(_PUBLISH, args, {}, names, more_args)
    return [Refused("feed_full", _FULL) if outcome == b"full" else None for outcome in outcomes]


async def read(store: HostStore, cursors: Mapping[str, int]) -> tuple[int, dict[str, Page]]:
    """The roster's length, and a page of each feed. They share one budget, which the first may use up."""
    names = [f"feed:{feed}:{part}" for feed in cursors for part in ("order", "values")]
    length, pages = await store.run(_READ, {"budget": _BUDGET}, {}, names, list(cursors.values()))
    return length, {
        feed: Page(cursor, bool(more), [_frame(feed, *run) for run in runs])
        for feed, (cursor, more, runs) in zip(cursors, pages, strict=True)
    }


def _frame(feed: str, host: bytes, place: bytes, *pairs: bytes) -> Records:
    records = list(map(Record, map(bytes.decode, pairs[::2]), pairs[1::2]))
    return Records(feed=feed, host=host.decode(), records=records, cursor=int(float(place)))
