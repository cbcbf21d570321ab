"""Wiring for the recap."""

from host_agent.core import Core
from host_agent.features.jobs.views import JobViews
from host_agent.features.recap.handlers import RecapOperations
from host_agent.features.routines.store import RoutineStore


def wire(core: Core, routines: RoutineStore, jobs: JobViews) -> None:
    core.dispatcher.add(
        RecapOperations(core.mail.ledger, routines, core.listing, jobs, core.remote, core.account)
    )
