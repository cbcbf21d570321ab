"""The relay's HTTP routes: the WebSocket for hosts, health, metrics and open sign-up."""

import asyncio
import logging
import time

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from relay import metrics
from relay.addresses import client_address
from relay.connection.context import Context
from relay.connection.peer import Peer
from relay.connection.session import serve_connection
from relay.errors import RedisTrouble, Refused, internal_error, reconnect
from relay.greeting_queue import GreetingQueue
from relay.pending_connections import PendingConnections
from relay.settings import Settings
from shared import limits
from shared.tokens import format_token
from shared.urls import CONNECT_PATH

log = logging.getLogger(__name__)

_READY_WITHIN = 2.0


class Routes:
    def __init__(self, settings: Settings) -> None:
        self.context: Context | None = None  # None while Redis doesn't answer
        self._settings = settings
        self._peers: set[Peer] = set()
        self._one_has_gone = asyncio.Event()
        self._greetings = GreetingQueue()
        self.pending = PendingConnections(settings.trusted_proxies)
        self.app = web.Application(middlewares=[self.pending.middleware])
        self.app.add_routes(
            [
                web.get(CONNECT_PATH, self._connect),
                web.get("/", self._index),
                web.get("/healthz", self._healthy),
                web.get("/readyz", self._ready),
                web.get("/metrics", self._metrics),
                web.get("/signup", self._signup),
            ]
        )

    def dismiss_all(self, reason: Refused) -> None:
        self.context = None
        for peer in self._peers:
            peer.end(reason)

    async def until_all_have_gone(self) -> None:
        while self._peers:
            self._one_has_gone.clear()
            await self._one_has_gone.wait()

    async def _connect(self, request: web.Request) -> web.StreamResponse:
        context, address = self._let_in(request)
        peer = Peer(request, address)
        self._peers.add(peer)
        try:
            with context.addresses.connection(address), metrics.connections.track_inprogress():
                await peer.accept()
                self.pending.leave(request.transport)
                try:
                    if await self._greetings.wait(context.backend, peer):
                        await serve_connection(context, peer)
                    elif peer.is_there():
                        metrics.turned_away.labels("busy").inc()
                        peer.end(reconnect("The relay is busy."))
                except Exception:
                    log.exception("connection failed", extra={"address": address})
                    peer.end(internal_error())
                finally:
                    await peer.close()
        finally:
            self._peers.remove(peer)
            self._one_has_gone.set()
        return peer.socket

    async def _index(self, request: web.Request) -> web.Response:
        return web.Response(text="This is a Longwire relay. Join it with `longwire enroll TOKEN`.\n")

    async def _healthy(self, request: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def _ready(self, request: web.Request) -> web.Response:
        await _now(self.context)
        return web.Response(text="ok\n")

    async def _metrics(self, request: web.Request) -> web.Response:
        return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_LATEST})

    async def _signup(self, request: web.Request) -> web.Response:
        if not self._settings.open_signup:
            raise web.HTTPNotFound(text="Sign-up is closed. Ask this relay's operator for a token.\n")
        context, address = self._let_in(request)
        context.addresses.count_attempt(address)
        token = context.issuer.issue(context.public_url, await _now(context) + limits.TICKET_TTL)
        return web.json_response({"token": format_token(token)}, headers={"Cache-Control": "no-store"})

    def _let_in(self, request: web.Request) -> tuple[Context, str]:
        if (context := self.context) is None:
            metrics.turned_away.labels("no_redis").inc()
            raise _unavailable()
        forwarded = request.headers.getall("X-Forwarded-For", [])
        address = client_address(request.remote or "", forwarded, self._settings.trusted_proxies)
        if not context.addresses.has_room(address) or not context.addresses.may_try(
            address, time.monotonic()
        ):
            metrics.turned_away.labels("address_limit").inc()
            raise web.HTTPTooManyRequests(
                text="Too many connections have come from this address.\n", headers={"Retry-After": "60"}
            )
        return context, address


async def _now(context: Context | None) -> int:
    if context is None:
        raise _unavailable()
    try:
        async with asyncio.timeout(_READY_WITHIN):
            return await context.backend.now()
    except (RedisTrouble, TimeoutError):
        raise _unavailable() from None


def _unavailable() -> web.HTTPException:
    return web.HTTPServiceUnavailable(text="The relay can't reach its Redis.\n", headers={"Retry-After": "1"})
