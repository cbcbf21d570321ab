"""The commands about roles."""

from host_agent.cli_support import output
from host_agent.cli_support.calling import call
from host_agent.cli_support.output import Json, label
from host_agent.cli_support.parsing import Invocation


def run_role_claim(invocation: Invocation) -> int:
    return call(invocation, lambda role: f"You hold the role {role['role']} in {role['task']}.")


def run_role_release(invocation: Invocation) -> int:
    return call(invocation, lambda role: f"The role {role['role']} in {role['task']} is free.")


def run_role_list(invocation: Invocation) -> int:
    def render(roles: list[Json]) -> str:
        rows = [[each["role"], each["task"], label(each["holder"])] for each in roles]
        return output.table("ROLE TASK HOLDER", rows, empty="No role is held.")

    return call(invocation, render)
