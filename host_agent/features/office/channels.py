"""The page's door onto the table of operations: which it may call, and channels that carry them."""

import asyncio
from collections.abc import Awaitable, Callable

import orjson
from aiohttp import StreamReader, WSMsgType, web
from aiohttp.http import HttpProcessingError

from host_agent.base.channel import Channel, Closed, Json
from host_agent.base.client import API_VERSION
from host_agent.base.spec import READING
from host_agent.features.catalog import WORK, declared_by
from host_agent.features.office.links import Access
from shared import limits
from shared.codec import Bytes
from shared.errors import LongwireError, not_allowed

Serve = Callable[[Channel], Awaitable[None]]  # as the person

_WORK = [each for feature in WORK for each in declared_by(feature) if each.is_command]
# Looking at a finished turn makes an agent `idle`, so a read-only link only peeks.
_LOOKING: dict[str, Json] = {
    **{each.name: {} for each in _WORK if each.does == READING},
    "list": {},
    "explain": {},
    "message_text": {},
    "artifact_download": {},
    "review_files": {},
    "read": {"peek": True},
    "transcript": {"peek": True},
    "attach": {"peek": True, "read_only": True},
}
_ANSWERING = ("approve", "deny", "answer")
_CHANGING = (
    *("send", "cancel", "release", "dismiss", "keys", *_ANSWERING),
    *("start", "rename", "stop", "resume", "fork", "archive", "configure"),
    *("invite", "revoke", "task_create", "task_share", "task_join", "task_unshare", "artifact_upload"),
    *(each.name for each in _WORK),
)


def request_for(access: Access, operation: str, args: Json) -> Json:
    if operation not in (*_LOOKING, *_CHANGING):
        raise not_allowed(f"The office doesn't run {operation[:40]!r}. Use the `longwire` command.")
    if access == "read_only" and operation not in _LOOKING:
        raise not_allowed("This link is read-only. `longwire office` gives one that can make changes.")
    if operation in _ANSWERING and not args.get("seen"):
        raise LongwireError("usage", "Give `seen`, from `explain`, so that no other dialog is answered.")
    if args.get("wait") or (args.get("until") and operation != "watch_add"):
        raise LongwireError("usage", "The office doesn't wait on a message. Leave `wait` and `until` out.")
    forced = _LOOKING[operation] if access == "read_only" else {}
    return {"v": API_VERSION, "op": operation, "args": args | forced}


class OneAnswerChannel:
    """A channel for a request that has one answer. Any question in between is answered with no."""

    def __init__(self, request: Json, body: bytes) -> None:
        self._frames: asyncio.Queue[tuple[Json, bytes]] = asyncio.Queue()
        self._frames.put_nowait((request, body))
        self.answer: Json = {}

    async def send(self, header: Json, blob: Bytes = b"") -> None:
        if "question" in header:
            self._frames.put_nowait(({"yes": False}, b""))
        self.answer = header

    async def receive(self) -> tuple[Json, bytes]:
        return await self._frames.get()

    def close(self) -> None:
        """Its answer stays."""


class UploadChannel(OneAnswerChannel):
    """A request, and then the parts of a file as they arrive."""

    def __init__(self, request: Json, file: StreamReader) -> None:
        super().__init__(request, b"")
        self._file: StreamReader | None = file

    async def receive(self) -> tuple[Json, bytes]:
        if self._file is None or not self._frames.empty():
            return await super().receive()
        try:
            part = await self._file.read(limits.MIB)
        except (ConnectionError, HttpProcessingError, web.RequestPayloadError):
            raise Closed from None
        if not part:
            self._file = None
        return {"part": bool(part)}, part


class WebSocketChannel:
    """A call over a WebSocket: a terminal's bytes and a file's parts are binary, and all else is JSON."""

    def __init__(self, request: Json, socket: web.WebSocketResponse) -> None:
        self._request: Json | None = request
        self._socket = socket
        self._may_type = request["args"].get("read_only") is False

    async def send(self, header: Json, blob: Bytes = b"") -> None:
        if header.get("beat"):
            return  # the page has the WebSocket's own
        try:
            if header.get("output") or header.get("part"):
                await self._socket.send_bytes(bytes(blob))
            else:
                await self._socket.send_frame(orjson.dumps(header), WSMsgType.TEXT)
        except ConnectionError:
            raise Closed from None

    async def receive(self) -> tuple[Json, bytes]:
        if request := self._request:
            self._request = None
            return request, b""
        message = await self._socket.receive()
        if message.type is WSMsgType.BINARY:
            # Even an Enter that reaches no terminal would tell the loop guard that a person is there.
            return {"input": True}, message.data if self._may_type else b""
        try:
            if message.type is WSMsgType.TEXT:
                said = orjson.loads(message.data)
                name = "clock" if "clock" in said else "resize"
                return {name: said[name]}, b""
        except (ValueError, LookupError, TypeError):
            pass
        raise Closed

    def close(self) -> None:
        """The socket belongs to its route."""
