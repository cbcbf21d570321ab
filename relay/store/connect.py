"""The way in to the Redis that a URL names."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress

from relay.errors import RedisTrouble
from relay.store import keys
from relay.store.backend import Backend, OneServer
from relay.store.cluster import Cluster
from relay.store.line import Misconfigured, promptly
from relay.store.location import Location, parse_location
from relay.store.sentinel import Monitored
from relay.store.shard import Shard


@asynccontextmanager
async def connect(url: str) -> AsyncIterator[Backend]:
    async with _open(parse_location(url)) as backend:
        await _refuse_newer(backend)
        yield backend


async def _refuse_newer(backend: Backend) -> None:
    found = None
    with suppress(RedisTrouble):  # a part of a Cluster must still be served
        async with promptly():
            found = await backend.call("GET", keys.FORMAT)
    if found not in (None, b"1"):
        raise Misconfigured("a newer relay has converted its data. Upgrade this one")


def _open(location: Location) -> AbstractAsyncContextManager[Backend]:
    match location.kind:
        case "server":
            return _one_server(location)
        case "sentinel":
            return Monitored.opened(location)
        case "cluster":
            return Cluster.opened(location)


@asynccontextmanager
async def _one_server(location: Location) -> AsyncIterator[Backend]:
    async with Shard.opened(location.addresses[0], location.access) as shard:
        yield OneServer(shard)
