"""Every feature's operations together. `COMMANDS` are for users, and `INTERNAL` for our own code."""

from host_agent.base.spec import Operation
from host_agent.features.agents import commands as agents
from host_agent.features.artifacts import commands as artifacts
from host_agent.features.backup import commands as backup
from host_agent.features.devices import commands as devices
from host_agent.features.hosts import commands as hosts
from host_agent.features.jobs import commands as jobs
from host_agent.features.messages import commands as messages
from host_agent.features.notes import commands as notes
from host_agent.features.office import commands as office
from host_agent.features.recap import commands as recap
from host_agent.features.reviews import commands as reviews
from host_agent.features.roles import commands as roles
from host_agent.features.routines import commands as routines
from host_agent.features.setup import commands as setup
from host_agent.features.sharing import commands as sharing
from host_agent.features.tasks import commands as tasks
from host_agent.features.watches import commands as watches

# The things that a team works on. The office can do all of these.
WORK = {
    "Board": notes.COMMANDS,
    "Artifacts": artifacts.COMMANDS,
    "Reviews": reviews.COMMANDS,
    "Routines": routines.COMMANDS,
    "Watches": watches.COMMANDS,
    "Devices": devices.COMMANDS,
}
GROUPS = {
    "Agents": agents.COMMANDS,
    "Messages": messages.COMMANDS,
    "Teamwork": (
        *jobs.COMMANDS,
        *tasks.COMMANDS,
        *sharing.COMMANDS,
        *roles.COMMANDS,
        *messages.PERMISSIONS,
        *recap.COMMANDS,
    ),
    **WORK,
    "Office": office.COMMANDS,
    "Hosts": hosts.COMMANDS,
    "Setup": setup.COMMANDS,
    "Storage": backup.COMMANDS,
}
# These need no daemon.
LOCAL_GROUPS = {
    "Hosts": hosts.LOCAL,
    "Setup": setup.LOCAL,
    "Storage": backup.LOCAL,
    "Integrations": setup.INTEGRATIONS,
}
_INTERNAL = (
    agents.INTERNAL,
    artifacts.INTERNAL,
    devices.INTERNAL,
    jobs.INTERNAL,
    messages.INTERNAL,
    office.INTERNAL,
    recap.INTERNAL,
    reviews.INTERNAL,
    setup.INTERNAL,
    watches.INTERNAL,
)
OPERATIONS = {each.name: each for group in (*GROUPS.values(), *_INTERNAL) for each in group}
FEATURE_OF = {
    each.name: module.__name__.split(".")[-2]
    for module in (
        agents,
        artifacts,
        backup,
        devices,
        hosts,
        jobs,
        messages,
        notes,
        office,
        recap,
        reviews,
        roles,
        routines,
        setup,
        sharing,
        tasks,
        watches,
    )
    for group in ("COMMANDS", "LOCAL", "PERMISSIONS")
    for each in getattr(module, group, ())
}


def preapproved() -> list[Operation]:
    """What a launch lets its agent run unasked."""
    return [each for each in OPERATIONS.values() if each.is_preapproved]
