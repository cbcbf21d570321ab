"""Wiring for the commands about Tasks."""

from collections.abc import Callable

from host_agent.core import Core
from host_agent.features.jobs.views import JobViews
from host_agent.features.roles.views import RoleViews
from host_agent.features.tasks import commands
from host_agent.features.tasks.handlers import TaskOperations
from host_agent.operations.binding import handle


def wire(
    core: Core, jobs: JobViews, roles_by_holder: Callable[[], dict[str, list[str]]], roles: RoleViews
) -> None:
    handlers = TaskOperations(
        core.agents.tasks, core.reach, core.listing, jobs, roles_by_holder, roles, core.remote
    )
    core.dispatcher.add(
        handle(commands.TaskCreate, handlers.task_create),
        handle(commands.TaskList, handlers.task_list),
        handle(commands.TaskShow, handlers.task_show),
    )
