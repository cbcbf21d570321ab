"""Wiring for the recap."""

from host_agent.core import Core
from host_agent.features.recap.handlers import RecapOperations
from host_agent.features.routines.store import RoutineStore
from host_agent.operations.listing import Listing


def wire(core: Core, routines: RoutineStore, listing: Listing) -> None:
    core.dispatcher.add(RecapOperations(core.mail.ledger, routines, listing, core.remote, core.account))
