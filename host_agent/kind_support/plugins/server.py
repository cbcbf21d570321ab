"""Serving HTTP on a Unix socket, which is how a plugin inside an agent reaches the daemon."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from aiohttp import web


async def serve_plugins(path: str, handler: "Callable[[web.BaseRequest], Awaitable[web.Response]]") -> None:
    """Serve until cancelled. A handler is cancelled when its plugin hangs up."""
    from aiohttp import web  # aiohttp is slow to import, and a host may never need it

    server = web.Server(handler, handler_cancellation=True, access_log=None)
    listener = await asyncio.get_running_loop().create_unix_server(server, path)
    try:
        await asyncio.Future()
    finally:
        listener.close()
        with suppress(FileNotFoundError):
            os.unlink(path)
        await server.shutdown(0.001)
