"""Every subject's operations together. `COMMANDS` are for users, and `INTERNAL` for our own code."""

from host_agent.base.operations import (
    agents,
    artifacts,
    board,
    devices,
    hosts,
    messages,
    office,
    reviews,
    routines,
    setup,
    storage,
    teamwork,
    watches,
)
from host_agent.base.spec import Operation

# The things that a team works on. The office can do all of these.
WORK = {
    "Board": board.COMMANDS,
    "Artifacts": artifacts.COMMANDS,
    "Reviews": reviews.COMMANDS,
    "Routines": routines.COMMANDS,
    "Watches": watches.COMMANDS,
    "Devices": devices.COMMANDS,
}
GROUPS = {
    "Agents": agents.COMMANDS,
    "Messages": messages.COMMANDS,
    "Teamwork": teamwork.COMMANDS,
    **WORK,
    "Office": office.COMMANDS,
    "Hosts": hosts.COMMANDS,
    "Setup": setup.COMMANDS,
    "Storage": storage.COMMANDS,
}
_INTERNAL = (
    agents.INTERNAL,
    artifacts.INTERNAL,
    devices.INTERNAL,
    messages.INTERNAL,
    office.INTERNAL,
    reviews.INTERNAL,
    setup.INTERNAL,
    teamwork.INTERNAL,
    watches.INTERNAL,
)
OPERATIONS = {each.name: each for group in (*GROUPS.values(), *_INTERNAL) for each in group}


def preapproved() -> list[Operation]:
    """What a launch lets its agent run unasked."""
    return [each for each in OPERATIONS.values() if each.is_preapproved]
