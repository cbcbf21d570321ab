"""Opens the backend that a Redis URL names: one server, Sentinel or Cluster."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress

from relay.errors import RedisTrouble
from relay.store import keys
from relay.store.backend import Backend, OneServer
from relay.store.cluster import Cluster
from relay.store.location import Location, parse_location
from relay.store.redis_connection import Misconfigured, answer_deadline
from relay.store.sentinel import SentinelPrimary
from relay.store.shard import Shard


@asynccontextmanager
async def connect(url: str) -> AsyncIterator[Backend]:
    async with _open(parse_location(url)) as backend:
        await _refuse_newer(backend)
        yield backend


async def _refuse_newer(backend: Backend) -> None:
    found = None
    with suppress(RedisTrouble):  # a Cluster with this key's shard down still serves other accounts
        async with answer_deadline():
            found = await backend.call("GET", keys.FORMAT)
    if found not in (None, b"1"):
        raise Misconfigured("a newer relay has converted its data. Upgrade this one")


def _open(location: Location) -> AbstractAsyncContextManager[Backend]:
    match location.kind:
        case "server":
            return _one_server(location)
        case "sentinel":
            return SentinelPrimary.opened(location)
        case "cluster":
            return Cluster.opened(location)


@asynccontextmanager
async def _one_server(location: Location) -> AsyncIterator[Backend]:
    async with Shard.opened(location.addresses[0], location.options) as shard:
        yield OneServer(shard)
