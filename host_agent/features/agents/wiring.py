"""Wiring for the commands about agents."""

from collections.abc import Callable

from host_agent.core import Core
from host_agent.features.agents.handlers.lifecycle import LifecycleOperations
from host_agent.features.agents.handlers.presence import PresenceOperations
from host_agent.features.agents.handlers.starting import StartingOperations
from host_agent.features.agents.handlers.terminals import TerminalOperations


def wire(core: Core, roles_by_holder: Callable[[], dict[str, list[str]]]) -> None:
    agents, mail, views = core.agents, core.mail, core.views
    presence = PresenceOperations(agents.registry, agents.lifecycle, core.events)
    core.dispatcher.add(
        LifecycleOperations(
            agents, core.waits, core.targets, core.listing, roles_by_holder, views, core.network
        ),
        StartingOperations(agents, core.launching, core.admission, mail, views, core.remote, core.account),
        TerminalOperations(agents, mail.deliverer, views),
        presence,
    )
    core.lifetime.keep(presence.notice_departures, "noticing agents that have left")
