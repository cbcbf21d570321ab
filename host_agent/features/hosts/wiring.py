"""Wiring for the commands about hosts."""

from collections.abc import Callable

from host_agent.core import Core
from host_agent.features.hosts.handlers import HostOperations


def wire(core: Core, shut_down: Callable[[], None]) -> None:
    core.dispatcher.add(HostOperations(core.network, core.agents, core.views, shut_down))
