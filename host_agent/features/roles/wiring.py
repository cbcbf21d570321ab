"""Wiring for roles."""

from typing import NamedTuple

from host_agent.core import Core
from host_agent.features.roles.handlers import RoleOperations
from host_agent.features.roles.roles import Roles
from host_agent.features.roles.views import RoleViews


class RoleReaders(NamedTuple):
    """What other features may have of roles."""

    holders: Roles
    views: RoleViews


def wire(core: Core) -> RoleReaders:
    roles = Roles(core.agents.tables, core.agents.directory, core.mail.mailer, core.network)
    views = RoleViews(roles, core.reach, core.views)
    core.dispatcher.add(RoleOperations(core.agents, roles, views, core.listing, core.remote, core.settings))
    return RoleReaders(roles, views)
