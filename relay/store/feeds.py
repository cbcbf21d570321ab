"""Feeds: each host's latest sealed value per key, which the others follow from a cursor."""

from collections.abc import Mapping
from itertools import groupby
from typing import Any

from msgspec import Struct

from relay.errors import Refused
from relay.store.line import Argument
from relay.store.scripts import Script
from relay.store.seat import Seat
from shared import limits
from shared.wire import Publish, Record, Records

_PUBLISH = Script("publish")
_READ = Script("read_feed")
_BUDGET = limits.CHUNK // 2  # leaves room in a frame for base64, and for the record that crosses the line


class Page(Struct):
    cursor: int
    more: bool
    frames: list[Records]


async def publish(seat: Seat, request: Publish) -> None:
    latest: dict[str, bytes] = {}
    for record in request.records:
        latest.pop(record.key, None)
        latest[record.key] = record.value
    args: dict[str, Argument] = {
        "feed": request.feed,
        "reset": int(request.reset),
        "feed_records": limits.FEED_RECORDS,
        "account_feeds": limits.ACCOUNT_FEEDS,
        "account_bytes": seat.quota["feed_bytes"],
    }
    pairs: list[Argument] = []
    for key, value in latest.items():
        pairs += [seat.host + key, value]
    if await seat.run(_PUBLISH, args, feed_keys(request.feed, seat.host), (), pairs) == [b"full"]:
        raise Refused("feed_full", "The relay holds all the records that it may. Publish fewer, with reset.")


async def read(seat: Seat, cursors: Mapping[str, int]) -> tuple[int, dict[str, Page]]:
    """The roster's length, and a page of each feed. They share one budget, which the first may use up."""
    keys = [f"feed:{feed}:{part}" for feed in cursors for part in ("order", "values")]
    length, pages = await seat.run(_READ, {"budget": _BUDGET}, {}, keys, list(cursors.values()))
    return length, {
        feed: Page(cursor, bool(more), _frames(feed, found))
        for feed, (cursor, more, found) in zip(cursors, pages, strict=True)
    }


def _frames(feed: str, found: list[Any]) -> list[Records]:
    frames = []
    for host, group in groupby(found, lambda item: item[0][:32]):
        items = list(group)
        records = [Record(field[32:].decode(), value) for field, value, _ in items]
        frames.append(Records(feed=feed, host=host.decode(), records=records, cursor=items[-1][2]))
    return frames


def feed_keys(feed: str, host: str) -> dict[str, str]:
    return {
        "feed_values": f"feed:{feed}:values",
        "feed_order": f"feed:{feed}:order",
        "feed_fields": f"feed:{feed}:fields:{host}",
    }
