"""Wiring for the office."""

from host_agent.core import Core
from host_agent.features.jobs.directory import JobDirectory
from host_agent.features.office.dismissals import HIDE_MESSAGE
from host_agent.features.office.handlers import OfficeOperations
from host_agent.features.office.office import Office
from host_agent.features.roles.roles import Roles
from host_agent.features.routines.notices import ApprovalWasRequested


def wire(core: Core, jobs: JobDirectory, roles: Roles) -> Office:
    agents, mail = core.agents, core.mail
    office = Office(
        agents, mail, jobs, roles, core.reach, core.network, core.settings, core.requests.serve_the_person
    )
    core.dispatcher.add(OfficeOperations(office, agents.tasks, mail.ledger, core.remote, core.account))
    core.lifetime.on_start(lambda: core.background.spawn(office.reopen(), "opening the office again"))
    # The office shows a proposed routine itself, and so hides the message about it.
    core.follow_ups.handle(HIDE_MESSAGE, office.dismissals.hide)
    core.follow_ups.after(ApprovalWasRequested, HIDE_MESSAGE, lambda event: event.message)
    core.lifetime.on_stop(office.close)
    core.retention.add(office.prune)
    return office
