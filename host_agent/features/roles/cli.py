"""The commands about roles."""

from __future__ import annotations

from host_agent.cli_support import output
from host_agent.cli_support.output import label
from host_agent.cli_support.runners import shows
from host_agent.features.roles.commands import RoleClaim, RoleList, RoleRelease

TYPE_CHECKING = False
if TYPE_CHECKING:
    from host_agent.features.roles.results import RoleView


def _table(roles: list[RoleView]) -> str:
    rows = [[each["role"], each["task"], label(each["holder"])] for each in roles]
    return output.table("ROLE TASK HOLDER", rows, empty="No role is held.")


RUNNERS = (
    shows(RoleClaim, lambda role: f"You hold the role {role['role']} in {role['task']}."),
    shows(RoleRelease, lambda role: f"The role {role['role']} in {role['task']} is free."),
    shows(RoleList, _table),
)
