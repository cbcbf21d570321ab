"""All groups of operations together."""

from host_agent.base.operations import artifacts, devices, reviews, routines, setup, watches
from host_agent.base.operations.agents import AGENTS
from host_agent.base.operations.arguments import MESSAGE
from host_agent.base.operations.board import BOARD
from host_agent.base.operations.hosts import HOSTS
from host_agent.base.operations.messages import MESSAGES
from host_agent.base.operations.office import FOR_THE_PAGE, OFFICE
from host_agent.base.operations.storage import STORAGE
from host_agent.base.operations.teamwork import TEAMWORK
from host_agent.base.spec import (
    AGENT,
    CONTROL,
    DATA,
    DURATION,
    HOST,
    PLUMBING,
    READING,
    Arg,
    Operation,
)

_DATA = Arg("data", None, type=DATA)
_PATIENCE = Arg("timeout", None, type=DURATION)
_BETWEEN_HOSTS = (
    Operation("launch", "Carry out an order to start an agent.", _DATA, does=CONTROL, who=HOST),
    Operation("see_started", "Wait until that agent is ready.", _DATA, _PATIENCE, does=CONTROL, who=HOST),
    Operation("vet_job", "Say whether a job could be opened.", _DATA, does=CONTROL, who=HOST),
    Operation("open_job", "Start a job's child.", _DATA, _PATIENCE, does=CONTROL, who=HOST),
    Operation("take_commits", "Receive a bundle for a project.", _DATA, does=CONTROL, who=HOST),
    Operation("give_commits", "Send a job's work as a bundle.", _DATA, does=CONTROL, who=HOST),
    Operation("dismiss_job", "Undo `open_job`.", _DATA, does=CONTROL, who=HOST),
    Operation("lost_reply", "Fetch a reply that expired on its way.", MESSAGE, does=READING, who=HOST),
    Operation("mail_recap", "This host's part of a recap.", _DATA, does=READING, who=HOST),
)
_HOOK = Operation(
    "hook", "An agent's lifecycle event.", Arg("event", None, type=DATA), does=PLUMBING, who=AGENT
)

# The things that a team works on. The office can do all of these.
WORK = {
    "Board": BOARD,
    "Artifacts": artifacts.COMMANDS,
    "Reviews": reviews.COMMANDS,
    "Routines": routines.COMMANDS,
    "Watches": watches.COMMANDS,
    "Devices": devices.COMMANDS,
}
_BEHIND_WORK = (
    *artifacts.INTERNAL,
    *reviews.INTERNAL,
    *routines.INTERNAL,
    *watches.INTERNAL,
    *devices.INTERNAL,
)
GROUPS = {
    "Agents": AGENTS,
    "Messages": MESSAGES,
    "Teamwork": TEAMWORK,
    **WORK,
    "Office": OFFICE,
    "Hosts": HOSTS,
    "Setup": setup.COMMANDS,
    "Storage": STORAGE,
}
OPERATIONS = {
    each.name: each
    for group in (*GROUPS.values(), _BETWEEN_HOSTS, _BEHIND_WORK, FOR_THE_PAGE, setup.INTERNAL, [_HOOK])
    for each in group
}


def preapproved() -> list[Operation]:
    """What a launch lets its agent run unasked."""
    return [each for each in OPERATIONS.values() if each.is_preapproved]
