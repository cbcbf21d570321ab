"""Wiring for the commands about agents."""

from host_agent.core import Core
from host_agent.features.agents.handlers.lifecycle import LifecycleOperations
from host_agent.features.agents.handlers.presence import PresenceOperations
from host_agent.features.agents.handlers.starting import StartingOperations
from host_agent.features.agents.handlers.terminals import TerminalOperations
from host_agent.operations.listing import Listing


def wire(core: Core, listing: Listing) -> None:
    agents, mail, views = core.agents, core.mail, core.views
    presence = PresenceOperations(agents.registry, agents.lifecycle, core.events)
    core.dispatcher.add(
        LifecycleOperations(agents, core.waits, core.targets, listing, views, core.network),
        StartingOperations(agents, core.launching, core.admission, mail, views, core.remote, core.account),
        TerminalOperations(agents, mail.courier, views),
        presence,
    )
    core.lifetime.keep(presence.notice_departures, "noticing agents that have left")
