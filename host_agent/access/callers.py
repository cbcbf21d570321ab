"""Who is at the other end of the daemon's socket. A guard rail between cooperating agents, not a sandbox."""

import asyncio
import hmac
import os
import socket
import struct
import sys
from collections.abc import Iterator
from contextlib import suppress

import psutil
from msgspec import Struct
from msgspec.structs import replace

from host_agent.access.by_hand import was_typed
from host_agent.access.caller_programs import RunningPrograms
from host_agent.access.modes import mode_now
from host_agent.access.party import THE_PERSON, THE_PERSON_BY_HAND, Party
from host_agent.agents.lifecycle import Lifecycle
from host_agent.agents.registry import Registry
from host_agent.agents.supervisor import Supervisor
from host_agent.link.account import HERE
from host_agent.terminal.holder_link import HOLDER_SCRIPT
from shared.errors import LongwireError, not_allowed

_SOL_LOCAL, _LOCAL_PEERCRED, _LOCAL_PEERPID = 0, 1, 2  # macOS


class Origin(Struct, frozen=True):
    """The process behind a connection."""

    pid: int
    agent: str | None  # the agent in whose process tree it is
    has_ended: bool = False  # it exited before its tree could be read


class Callers:
    def __init__(
        self, registry: Registry, supervisor: Supervisor, lifecycle: Lifecycle, programs: RunningPrograms
    ) -> None:
        self._registry = registry
        self._supervisor = supervisor
        self._lifecycle = lifecycle
        self._programs = programs

    async def locate(self, peer: socket.socket) -> Origin:
        try:
            pid, user = _credentials(peer)
        except OSError:
            raise LongwireError("daemon_gone", "The caller hung up before it was known.") from None
        if user != os.getuid():
            raise LongwireError(
                "not_allowed", "This daemon belongs to another user. Use your own LONGWIRE_HOME."
            )
        holders = self._supervisor.by_holder()
        starting = self._registry.starting()
        clients = {program.process.pid: program.client for program in self._programs.all()}
        for ancestor in _lineage(pid) if holders or starting or clients else ():
            if client := clients.get(ancestor):
                return Origin(pid, self._own_agent(client))
            if agent := holders.get(ancestor) or (
                starting and await self._being_launched(ancestor, starting)
            ):
                return Origin(pid, agent)
        return Origin(pid, None, has_ended=not psutil.pid_exists(pid))

    async def identify(
        self, origin: Origin, token: str | None, joining_as: str | None, cwd: str | None, in_foreground: bool
    ) -> Party:
        """The process tree comes first, so that an agent can't shed its identity or borrow another's."""
        if origin.agent:
            agent = origin.agent
        elif token:
            await self._supervisor.launched(agent := self._by_token(token))
        elif joining_as is not None:
            agent = self._lifecycle.join(joining_as, cwd).id
        elif origin.has_ended:
            raise LongwireError("daemon_gone", "The caller ended before it was known.")
        else:
            return THE_PERSON_BY_HAND if in_foreground and was_typed(origin.pid) else THE_PERSON
        card = self._registry[agent]
        return replace(Party.of(card), mode=mode_now(card))

    async def _being_launched(self, pid: int, starting: list[str]) -> str | None:
        """The starting agent whose holder is `pid`. Its first command can come before its launch returns."""
        if not _is_holder(pid):
            return None
        launches = [asyncio.create_task(self._supervisor.launched(agent)) for agent in starting]
        try:
            for launch in asyncio.as_completed(launches):
                await launch
                if agent := self._supervisor.by_holder().get(pid):
                    return agent
        finally:
            for task in launches:
                task.cancel()
        return None

    def _own_agent(self, client: Party) -> str:
        if client.host != HERE or self._registry.get(client.id) is None:
            raise not_allowed(
                "Longwire runs this program for no agent of this host, so it can't call Longwire here."
            )
        return client.id

    def _by_token(self, token: str) -> str:
        for program in self._programs.all():
            if hmac.compare_digest(program.token.encode(), token.encode()):
                return self._own_agent(program.client)
        for card in self._registry.cards():
            if hmac.compare_digest(self._registry.setup(card.id).token.encode(), token.encode()):
                return card.id
        raise LongwireError(
            "not_allowed",
            "LONGWIRE_TOKEN belongs to no agent of this host. If you are not one of its agents, unset it.",
        )


def _credentials(peer: socket.socket) -> tuple[int, int]:
    """The ids of the peer's process and user."""
    if sys.platform == "darwin":
        user = struct.unpack_from("II", peer.getsockopt(_SOL_LOCAL, _LOCAL_PEERCRED, 76))[1]
        return peer.getsockopt(_SOL_LOCAL, _LOCAL_PEERPID), user
    pid, user, _ = struct.unpack("iII", peer.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    return pid, user


def _lineage(pid: int) -> Iterator[int]:
    with suppress(psutil.Error):
        while pid > 1:
            yield pid
            pid = psutil.Process(pid).ppid()


def _is_holder(pid: int) -> bool:
    with suppress(psutil.Error):
        return HOLDER_SCRIPT in psutil.Process(pid).cmdline()
    return False
