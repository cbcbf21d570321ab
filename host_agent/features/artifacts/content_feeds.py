"""Writing an artifact's content to the relay as a feed of its own, for this account or for another."""

import itertools
from collections.abc import Iterable, Iterator
from functools import partial
from typing import IO

from host_agent.link.account import Account
from host_agent.link.connection import Connection
from host_agent.link.grants import write_record
from host_agent.link.retry import insist
from shared import wire
from shared.feed import MAX_VALUE, Grant

_PAGE = 4  # records
_SPARE_RECORDS = 16


def sealed_parts(account: Account, grant: Grant, content: IO[bytes]) -> Iterator[wire.Record]:
    for number, part in enumerate(iter(partial(content.read, MAX_VALUE), b""), 1):
        yield write_record(account, grant, str(number), number, part)


def filler() -> Iterator[wire.Record]:
    """Records that hold room during an upload, so that no content takes what the agents' cards need."""
    return (wire.Record(str(number), bytes(MAX_VALUE)) for number in range(_SPARE_RECORDS))


async def replace_feed(connection: Connection, feed: str, records: Iterable[wire.Record]) -> None:
    rest, reset = iter(records), True
    while (page := list(itertools.islice(rest, _PAGE))) or reset:
        await insist(connection, wire.Publish(feed, page, reset), wire.Ok)
        reset = False
