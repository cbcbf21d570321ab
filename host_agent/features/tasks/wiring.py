"""Wiring for the commands about Tasks."""

from host_agent.core import Core
from host_agent.features.jobs.views import JobViews
from host_agent.features.roles.roles import Roles
from host_agent.features.roles.views import RoleViews
from host_agent.features.tasks.handlers import TaskOperations


def wire(core: Core, jobs: JobViews, roles: Roles, role_views: RoleViews) -> None:
    core.dispatcher.add(
        TaskOperations(core.agents.tasks, core.reach, core.listing, jobs, roles, role_views, core.remote)
    )
