"""Limits the connections that have not yet become a WebSocket, including those that never send a request.

Past a limit, the connection that has been quiet for longest is closed, so silent ones can't keep others out.
"""

import asyncio
import socket
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import ExitStack

from aiohttp import web
from aiohttp.typedefs import Handler

from relay import metrics
from relay.addresses import Network, client_address, is_proxy
from shared import limits

_BACKLOG = 4096  # Linux's usual ceiling. After a restart, all hosts dial at once
# libuv accepts one connection from a listener in each turn of the loop. With one listener, a replica whose
# turns are long from serving many hosts leaves the others in the backlog until they give up.
_LISTENERS = 32


class PendingConnections:
    def __init__(self, proxies: Sequence[Network]) -> None:
        self._proxies = proxies
        # Both tables are in the order of each connection's last request.
        self._waiting: OrderedDict[asyncio.Transport, tuple[str, asyncio.TimerHandle]] = OrderedDict()
        self._by_address: dict[str, dict[asyncio.Transport, None]] = {}

    def site(self, runner: web.AppRunner, listener: socket.socket) -> web.BaseSite:
        return _Site(runner, listener, self)

    @web.middleware
    async def middleware(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """Each request starts the wait again, since a proxy keeps its connections for the next one."""
        if request.transport:
            self.enter(request.transport)
        return await handler(request)

    def enter(self, transport: asyncio.Transport) -> None:
        self.leave(transport)
        peer = (transport.get_extra_info("peername") or ("",))[0]
        address = client_address(peer, (), ())
        timer = asyncio.get_running_loop().call_later(limits.LOGIN_TIMEOUT / 1000, self._close, transport)
        self._waiting[transport] = (address, timer)
        neighbours = self._by_address.setdefault(address, {})
        neighbours[transport] = None
        if len(neighbours) > limits.PLAIN_CONNECTIONS_PER_ADDRESS and not is_proxy(peer, self._proxies):
            self._make_room(next(iter(neighbours)))
        elif len(self._waiting) > limits.PLAIN_CONNECTIONS:
            self._make_room(next(iter(self._waiting)))

    def leave(self, transport: asyncio.Transport | None) -> None:
        if transport and transport in self._waiting:
            address, timer = self._waiting.pop(transport)
            timer.cancel()
            del self._by_address[address][transport]
            if not self._by_address[address]:
                del self._by_address[address]

    def _make_room(self, transport: asyncio.Transport) -> None:
        if not transport.is_closing():
            metrics.turned_away.labels("silent").inc()
        self._close(transport)

    def _close(self, transport: asyncio.Transport) -> None:
        self.leave(transport)
        transport.abort()


class _Arrival(asyncio.Protocol):
    """Hands a new connection to aiohttp, and counts it as pending."""

    def __init__(self, pending: PendingConnections, server: web.Server) -> None:
        self._pending = pending
        self._server = server

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        handler = self._server()
        transport.set_protocol(handler)
        handler.connection_made(transport)
        if handler.transport:
            self._pending.enter(handler.transport)


class _Site(web.BaseSite):
    def __init__(self, runner: web.AppRunner, listener: socket.socket, pending: PendingConnections) -> None:
        super().__init__(runner)
        self._listener = listener
        self._pending = pending
        self._open = ExitStack()

    @property
    def name(self) -> str:
        return str(self._listener.getsockname())

    async def start(self) -> None:
        await super().start()
        server = self._runner.server
        assert server
        for _ in range(_LISTENERS):
            accepting = await asyncio.get_running_loop().create_server(
                lambda: _Arrival(self._pending, server),
                sock=self._open.enter_context(self._listener.dup()),
                backlog=_BACKLOG,
            )
            self._open.callback(accepting.close)

    async def stop(self) -> None:
        self._open.close()
        self._listener.close()
        await super().stop()
