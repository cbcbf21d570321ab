"""Wiring for roles."""

from host_agent.core import Core
from host_agent.features.roles.handlers import RoleOperations
from host_agent.features.roles.roles import Roles
from host_agent.operations.listing import Listing


def wire(core: Core) -> Roles:
    return Roles(core.agents.tables, core.agents.directory, core.mail.mailer, core.network)


def wire_handlers(core: Core, roles: Roles, listing: Listing) -> None:
    core.dispatcher.add(RoleOperations(core.agents, roles, listing, core.remote, core.settings))
