"""Opening and closing the office. Its server is loaded only on a host where someone has asked for it."""

import asyncio
import logging
import socket
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from host_agent.access.reach import Reach
from host_agent.agents.parts import AgentParts
from host_agent.base.channel import Channel, Json
from host_agent.base.settings import SettingsFile
from host_agent.features.jobs.directory import JobDirectory
from host_agent.features.office.absences import AbsenceRecorder
from host_agent.features.office.account_history import AccountHistory
from host_agent.features.office.dismissals import Dismissals
from host_agent.features.office.links import Access, LinkTokens
from host_agent.features.office.live_state import Present
from host_agent.features.office.local_history import LocalHistory
from host_agent.features.office.merged_history import MergedHistory
from host_agent.features.office.open_pages import Audience
from host_agent.features.roles.roles import Roles
from host_agent.link.parts import LinkParts
from host_agent.mail.parts import MailParts
from shared.errors import LongwireError

if TYPE_CHECKING:
    from host_agent.features.office.server import OfficeServer

log = logging.getLogger(__name__)


class Office:
    def __init__(
        self,
        crew: AgentParts,
        mail: MailParts,
        jobs: JobDirectory,
        roles: Roles,
        reach: Reach,
        network: LinkParts,
        settings: SettingsFile,
        serve_the_person: Callable[[Channel], Awaitable[None]],
    ) -> None:
        self._settings = settings
        self._account = network.account
        self._kinds = crew.kinds
        self._serve_the_person = serve_the_person
        self.links = LinkTokens(network.database)
        self.dismissals = Dismissals(crew.tables, mail.ledger)
        self._audience = Audience(network.events)
        self._absences = AbsenceRecorder(network)
        self.local_history = LocalHistory(network.database, mail.ledger, jobs)
        self.account_history = AccountHistory(self.local_history, reach, network, self._audience.history_grew)
        self._present = Present(crew, jobs, roles, reach, self.dismissals, network)
        self._serving: tuple[OfficeServer, int] | None = None
        self._turn = asyncio.Lock()

    async def open(self, wanted: int | None) -> int:
        """Returns its port: the one that it has, unless another is wanted."""
        async with self._turn:
            if self._serving and wanted in (None, 0, self._serving[1]):
                return self._serving[1]
            listener = _bind(wanted if wanted is not None else self._settings.current.office.port)
            await self._stop_serving()
            return await self._serve(listener)

    async def reopen(self) -> None:
        """A page that was open under the last daemon finds this one."""
        async with self._turn:
            try:
                if self.links.port and not self._serving:
                    await self._serve(_bind(self.links.port))
            except LongwireError as error:
                # Whatever has the port now may have been sent a token.
                self.links.void_all()
                log.warning("the office stays closed, and its links are void: %s", error.message)

    async def stop(self) -> None:
        async with self._turn:
            self.links.void_all()
            await self._stop_serving()

    async def close(self) -> None:
        """With the daemon. The links stay good."""
        self._absences.note_own()
        async with self._turn:
            await self._stop_serving()

    def prune(self, before: int) -> None:
        self.account_history.prune(before)
        self.dismissals.prune(before)

    async def _serve(self, listener: socket.socket) -> int:
        from host_agent.features.office.guard import RequestGuard
        from host_agent.features.office.server import OfficeServer

        guard = RequestGuard(self.links, lambda: self._settings.current.office.origins)
        server = OfficeServer(guard, self.links, self._serve_the_person, self._show)
        port: int = listener.getsockname()[1]
        await server.start(listener)
        self._serving = (server, port)
        self.account_history.follow()
        return port

    async def _stop_serving(self) -> None:
        serving, self._serving = self._serving, None
        if serving:
            await serving[0].close()

    async def _show(self, access: Access, send: Callable[[Json], Awaitable[None]]) -> None:
        settings = self._settings.current.office
        hello = {"type": "hello", "read_only": access == "read_only", "kinds": self._kinds.names()}
        await send(hello | {"layout": settings.layout, "inline_images": settings.inline_images})
        await self._audience.keep_up(
            send, self._present, MergedHistory(self.local_history, self.account_history, self._account)
        )


def _bind(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (while")[0].rstrip(".")
        raise LongwireError(
            "cannot_listen", f"The office can't listen on port {port}: {reason}. Give another --port."
        ) from None
