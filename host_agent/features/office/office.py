"""Opening and closing the office, and the port that it listens on."""

import asyncio
import logging
import socket
from collections.abc import Callable
from typing import TYPE_CHECKING

from host_agent.base.settings import SettingsFile
from host_agent.features.office.links import LinkTokens
from shared.errors import LongwireError

if TYPE_CHECKING:
    from host_agent.features.office.server import OfficeServer

log = logging.getLogger(__name__)


class Office:
    def __init__(
        self,
        links: LinkTokens,
        settings: SettingsFile,
        new_server: Callable[[], "OfficeServer"],
        on_open: Callable[[], None],
    ) -> None:
        self._links = links
        self._settings = settings
        self._new_server = new_server
        self._on_open = on_open
        self._serving: tuple[OfficeServer, int] | None = None
        self._lock = asyncio.Lock()

    async def open(self, wanted: int | None) -> int:
        """Returns its port: the one that it has, unless another is wanted."""
        async with self._lock:
            if self._serving and wanted in (None, 0, self._serving[1]):
                return self._serving[1]
            listener = _bind(wanted if wanted is not None else self._settings.current.office.port)
            await self._stop_serving()
            return await self._serve(listener)

    async def reopen(self) -> None:
        """Listen where the last daemon did, so that a page which is still open finds this one."""
        async with self._lock:
            try:
                if self._links.port and not self._serving:
                    await self._serve(_bind(self._links.port))
            except LongwireError as error:
                # Whatever has the port now may have been sent a token.
                self._links.void_all()
                log.warning("the office stays closed, and its links are void: %s", error.message)

    async def stop(self) -> None:
        """The person closes it, which makes its links void."""
        async with self._lock:
            self._links.void_all()
            await self._stop_serving()

    async def close(self) -> None:
        """The daemon is stopping. The links stay good for the next one."""
        async with self._lock:
            await self._stop_serving()

    async def _serve(self, listener: socket.socket) -> int:
        server = self._new_server()
        port: int = listener.getsockname()[1]
        await server.start(listener)
        self._serving = (server, port)
        self._on_open()
        return port

    async def _stop_serving(self) -> None:
        serving, self._serving = self._serving, None
        if serving:
            await serving[0].close()


def _bind(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (while")[0].rstrip(".")
        raise LongwireError(
            "cannot_listen", f"The office can't listen on port {port}: {reason}. Give another --port."
        ) from None
