"""Wiring for the commands about Tasks."""

from host_agent.core import Core
from host_agent.features.tasks.handlers import TaskOperations
from host_agent.operations.listing import Listing


def wire(core: Core, listing: Listing) -> None:
    core.dispatcher.add(TaskOperations(core.agents, core.reach, listing, core.remote))
