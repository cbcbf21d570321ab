"""The way in to the Redis that a URL names."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager

from relay.store.backend import Backend, OneServer
from relay.store.cluster import Cluster
from relay.store.location import Location, parse_location
from relay.store.sentinel import Monitored
from relay.store.shard import Shard


def connect(url: str) -> AbstractAsyncContextManager[Backend]:
    location = parse_location(url)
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
