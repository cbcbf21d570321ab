"""`longwire down`."""

import asyncio
from collections.abc import Callable

from host_agent.agents.card import EXTERNAL
from host_agent.agents.directory import Directory
from host_agent.agents.lifecycle import Lifecycle
from host_agent.agents.registry import Registry
from host_agent.features.hosts.commands import StopDaemon
from host_agent.features.hosts.results import StoppedDaemon
from host_agent.operations.call import Answer, Call
from host_agent.operations.left_running import what_is_left
from shared.status import AgentStatus


class ShutdownOperations:
    def __init__(
        self, registry: Registry, lifecycle: Lifecycle, directory: Directory, shut_down: Callable[[], None]
    ) -> None:
        self._registry = registry
        self._lifecycle = lifecycle
        self._directory = directory
        self._shut_down = shut_down

    async def down(self, call: Call, args: StopDaemon) -> Answer[StoppedDaemon]:
        cards = self._registry.cards()
        running = [
            card.id for card in cards if card.status is not AgentStatus.EXITED and card.interface != EXTERNAL
        ]
        hint = None
        if args.agents:
            await asyncio.gather(*map(self._lifecycle.stop, running))
            hint = what_is_left(self._registry.cards(), self._registry)
            await self._directory.flush()
        asyncio.get_running_loop().call_soon(self._shut_down)
        return Answer({"running": False, "agents": 0 if args.agents else len(running)}, hint=hint)
