"""Wiring for the office."""

from host_agent.core import Core
from host_agent.features.jobs.directory import JobDirectory
from host_agent.features.office.handlers import OfficeOperations
from host_agent.features.office.office import Office
from host_agent.features.roles.roles import Roles


def wire(core: Core, jobs: JobDirectory, roles: Roles) -> Office:
    agents, mail = core.agents, core.mail
    office = Office(
        agents, mail, jobs, roles, core.reach, core.network, core.settings, core.requests.serve_the_person
    )
    core.dispatcher.add(OfficeOperations(office, agents.tasks, mail.ledger, core.remote, core.account))
    core.lifetime.on_start(lambda: core.background.spawn(office.reopen(), "opening the office again"))
    core.lifetime.on_stop(office.close)
    core.retention.add(office.prune)
    return office
