"""The commands about roles."""

from host_agent.cli_support import output
from host_agent.cli_support.output import Json, label
from host_agent.cli_support.runners import shows
from host_agent.features.roles.commands import RoleClaim, RoleList, RoleRelease


def _role_list_text(roles: list[Json]) -> str:
    rows = [[each["role"], each["task"], label(each["holder"])] for each in roles]
    return output.table("ROLE TASK HOLDER", rows, empty="No role is held.")


RUNNERS = (
    shows(RoleClaim, lambda role: f"You hold the role {role['role']} in {role['task']}."),
    shows(RoleRelease, lambda role: f"The role {role['role']} in {role['task']} is free."),
    shows(RoleList, _role_list_text),
)
