"""Who is at the other end of the daemon's socket. A guard rail between cooperating agents, not a sandbox."""

import hmac
import os
import socket
import struct
import sys
from collections.abc import Iterator
from contextlib import suppress

import psutil

from host_agent.access.party import THE_PERSON, Party
from host_agent.agents.lifecycle import Lifecycle
from host_agent.agents.registry import Registry
from host_agent.agents.supervisor import Supervisor
from shared.errors import LongwireError

_SOL_LOCAL, _LOCAL_PEERCRED, _LOCAL_PEERPID = 0, 1, 2  # macOS


class Callers:
    def __init__(self, registry: Registry, supervisor: Supervisor, lifecycle: Lifecycle) -> None:
        self._registry = registry
        self._supervisor = supervisor
        self._lifecycle = lifecycle

    async def identify(
        self, peer: socket.socket, token: str | None, joining_as: str | None, cwd: str | None
    ) -> Party:
        """The process tree comes first, so that an agent can't shed its identity or borrow another's."""
        pid, user = _credentials(peer)
        if user != os.getuid():
            raise LongwireError(
                "not_allowed", "This daemon belongs to another user. Use your own LONGWIRE_HOME."
            )
        for card in self._registry.cards():
            await self._supervisor.launched(card.id)
        if holders := self._supervisor.by_holder():
            for ancestor in _lineage(pid):
                if ancestor in holders:
                    return Party.of(self._registry[holders[ancestor]])
        if token:
            return self._by_token(token)
        return Party.of(self._lifecycle.join(joining_as, cwd)) if joining_as is not None else THE_PERSON

    def _by_token(self, token: str) -> Party:
        for card in self._registry.cards():
            if hmac.compare_digest(self._registry.setup(card.id).token.encode(), token.encode()):
                return Party.of(card)
        raise LongwireError(
            "not_allowed",
            "LONGWIRE_TOKEN belongs to no agent of this host. If you are not one of its agents, unset it.",
        )


def _credentials(peer: socket.socket) -> tuple[int, int]:
    """The process and the user."""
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
