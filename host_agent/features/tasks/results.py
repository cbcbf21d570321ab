"""What the operations about Tasks give."""

from host_agent.features.jobs.results import JobView
from host_agent.features.roles.results import RoleView
from host_agent.operations.results import ListedAgent, TaskView


class TaskDetails(TaskView):
    """A Task, with what the caller can see in it."""

    agents: list[ListedAgent]
    jobs: list[JobView]
    roles: list[RoleView]
