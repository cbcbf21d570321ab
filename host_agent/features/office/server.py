"""The office's routes, on loopback."""

import asyncio
import logging
import mimetypes
import secrets
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from aiohttp import WSMsgType, web
from msgspec import Struct

from host_agent.base.channel import Channel, Json
from host_agent.base.spec import Operation
from host_agent.features.agents.commands import AttachToAgent, ListAgents
from host_agent.features.artifacts.commands import ArtifactDownload, ArtifactUpload
from host_agent.features.artifacts.records import too_large
from host_agent.features.office.channels import OneAnswerChannel, UploadChannel, WebSocketChannel
from host_agent.features.office.guard import NONCE, RequestGuard, status_of
from host_agent.features.office.links import Access, LinkTokens
from host_agent.features.office.open_pages import OpenPages
from host_agent.features.office.permitted import permitted_operation, request_for
from shared import limits
from shared.codec import Malformed, decode, encode
from shared.errors import LongwireError, not_allowed

_STATIC = Path(__file__).with_name("static")
_MAX_REQUEST = 2 * limits.MAX_BODY + limits.MIB
_HEARTBEAT = 30.0
_STREAMS: dict[type[Operation[Any]], str] = {
    AttachToAgent: "/api/terminal/AGENT",
    ArtifactDownload: "/api/download",
    ArtifactUpload: "/api/upload",
}

# aiohttp would log a malformed request, and the token in it.
_quiet = logging.getLogger(f"{__name__}.http")
_quiet.addFilter(lambda record: not record.exc_info or "aiohttp" not in type(record.exc_info[1]).__module__)


class _OperationBody(Struct):
    args: Json = {}
    body: str = ""


class OfficeServer:
    def __init__(
        self,
        guard: RequestGuard,
        links: LinkTokens,
        serve_the_person: Callable[[Channel], Awaitable[None]],
        pages: OpenPages,
    ) -> None:
        self._guard = guard
        self._links = links
        self._serve = serve_the_person
        self._pages = pages
        self._sockets: dict[web.WebSocketResponse, Access] = {}
        app = web.Application(middlewares=[guard.check], client_max_size=_MAX_REQUEST)
        app.on_response_prepare.append(guard.add_headers)
        app.on_shutdown.append(self._close_sockets)
        app.add_routes(
            [
                web.get("/", self._page),
                web.get("/enter/{ticket}", self._enter, allow_head=False),
                web.get("/static/{name}", self._file),
                web.get("/api/ping", self._ping),
                web.get("/api/agents", self._agents),
                web.post("/api/op/{name}", self._operation),
                web.get("/api/live", self._live),
                web.get("/api/terminal/{agent}", self._terminal),
                web.get("/api/download", self._download),
                web.post("/api/upload", self._upload),
            ]
        )
        self._runner = web.AppRunner(app, access_log=None, logger=_quiet, shutdown_timeout=0.5)

    async def start(self, listener: socket.socket) -> None:
        await self._runner.setup()
        await web.SockSite(self._runner, listener).start()

    async def close(self) -> None:
        await self._runner.cleanup()

    async def _page(self, request: web.Request) -> web.Response:
        self._guard.access_of(request)
        request[NONCE] = nonce = secrets.token_urlsafe(16)
        html = (_STATIC / "index.html").read_text(encoding="utf-8")
        return web.Response(text=html.replace("{{nonce}}", nonce), content_type="text/html")

    async def _enter(self, request: web.Request) -> web.Response:
        if path := self._links.redeem(request.match_info["ticket"]):
            return web.Response(status=303, headers={"Location": path})
        raise LongwireError(
            "invalid_token",
            "This address works once, within a minute. If something else may have used it, run "
            "`longwire office --stop`. `longwire office` gives a new one.",
        )

    async def _file(self, request: web.Request) -> web.FileResponse:
        """The page's code is no secret, and a browser asks for it with no token."""
        name = request.match_info["name"]
        if name not in (file.name for file in _STATIC.iterdir()):
            raise web.HTTPNotFound
        type = {".js": "text/javascript", ".css": "text/css"}.get(Path(name).suffix)
        type = type or mimetypes.guess_type(name)[0] or "application/octet-stream"
        return web.FileResponse(_STATIC / name, headers={"Cache-Control": "no-cache", "Content-Type": type})

    async def _ping(self, request: web.Request) -> web.Response:
        return web.json_response({"read_only": self._guard.access_of(request) == "read_only"})

    async def _agents(self, request: web.Request) -> web.Response:
        answer = await self._run(self._guard.access_of(request), ListAgents, _OperationBody())
        return _json(answer) if "error" in answer else _json(answer["result"])

    async def _operation(self, request: web.Request) -> web.Response:
        access, operation = self._guard.access_of(request), permitted_operation(request.match_info["name"])
        if operation in _STREAMS:
            raise not_allowed(f"That is a stream. Use {_STREAMS[operation]}.")
        try:
            if (request.content_length or 0) > _MAX_REQUEST:
                raise web.HTTPRequestEntityTooLarge(_MAX_REQUEST)
            sent = decode(await request.read(), _OperationBody)
        except web.HTTPRequestEntityTooLarge:
            raise LongwireError("too_large", "A body is at most 16 MB. Send less.") from None
        except Malformed as error:
            raise LongwireError("usage", f'Send JSON with "args" and "body": {error}.') from None
        return _json(await self._run(access, operation, sent))

    async def _run(self, access: Access, operation: type[Operation[Any]], sent: _OperationBody) -> Json:
        channel = OneAnswerChannel(request_for(access, operation, sent.args), sent.body.encode())
        await self._serve(channel)
        return channel.answer

    async def _live(self, request: web.Request) -> web.WebSocketResponse:
        access = self._guard.access_of(request)
        async with self._upgraded(request, access) as page, asyncio.TaskGroup() as tasks:

            async def show() -> None:
                with suppress(ConnectionError):
                    await self._pages.keep_up(
                        access, lambda frame: page.send_frame(encode(frame), WSMsgType.TEXT)
                    )

            showing = tasks.create_task(show())
            async for _ in page:
                pass  # the page sends nothing, but only reading notices that it has gone
            showing.cancel()
        return page

    async def _terminal(self, request: web.Request) -> web.WebSocketResponse:
        access, query = self._guard.access_of(request), request.query
        sides = (query.get("cols", "80"), query.get("rows", "24"))
        if not all(side.isascii() and side.isdigit() and len(side) <= 4 for side in sides):
            raise LongwireError("usage", "Give `cols` and `rows` as whole numbers under 10,000.")
        args = {
            "target": request.match_info["agent"],
            "read_only": query.get("read_only") == "1",
            "size": list(map(int, sides)),
        }
        async with self._upgraded(request, access) as terminal:
            await self._serve(WebSocketChannel(request_for(access, AttachToAgent, args), terminal))
        return terminal

    async def _download(self, request: web.Request) -> web.WebSocketResponse:
        """No address serves an artifact's bytes, so a browser can never take them for a page of ours."""
        access = self._guard.access_of(request)
        args = {name: request.query.get(name) for name in ("name", "task")}
        async with self._upgraded(request, access) as page:
            await self._serve(WebSocketChannel(request_for(access, ArtifactDownload, args), page))
        return page

    async def _upload(self, request: web.Request) -> web.Response:
        access, query = self._guard.access_of(request), request.query
        if (request.content_length or 0) > limits.MAX_ARTIFACT:
            raise too_large()
        args = {name: query.get(name) for name in ("file", "name", "task")} | {"attach": "attach" in query}
        channel = UploadChannel(request_for(access, ArtifactUpload, args), request.content)
        await self._serve(channel)
        return _json(channel.answer)

    @asynccontextmanager
    async def _upgraded(self, request: web.Request, access: Access) -> AsyncIterator[web.WebSocketResponse]:
        if list(self._sockets.values()).count(access) >= limits.OFFICE_SOCKETS:
            raise LongwireError(
                "too_many", f"The office serves {limits.OFFICE_SOCKETS} pages and terminals. Close some."
            )
        opened = web.WebSocketResponse(
            heartbeat=_HEARTBEAT, compress=False, max_msg_size=limits.MIB, timeout=1
        )
        await opened.prepare(request)
        self._sockets[opened] = access
        try:
            yield opened
        finally:
            del self._sockets[opened]
            await opened.close(drain=False)

    async def _close_sockets(self, _: web.Application) -> None:
        await asyncio.gather(*(each.close(drain=False) for each in list(self._sockets)))


def _json(answer: object) -> web.Response:
    status = status_of(answer["error"]["code"]) if isinstance(answer, dict) and "error" in answer else 200
    return web.Response(body=encode(answer), status=status, content_type="application/json")
