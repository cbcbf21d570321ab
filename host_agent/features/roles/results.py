"""What the operations about roles give."""

from host_agent.operations.results import PartyView, SharedChange, Time


class RoleView(SharedChange):
    """A role in a Task, and the agent that holds it."""

    role: str
    task: str
    holder: PartyView
    since: Time


class ReleasedRole(SharedChange):
    """A role that nobody holds."""

    role: str
    task: str
    holder: None
