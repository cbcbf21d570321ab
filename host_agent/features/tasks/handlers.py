"""Making, listing and showing Tasks."""

from host_agent.access.reach import Reach
from host_agent.agents.card import DEFAULT_WORKSPACE
from host_agent.agents.parts import AgentParts
from host_agent.agents.tasks import Task
from host_agent.operations.call import Answer, Call
from host_agent.operations.listing import Listing
from host_agent.operations.remote import Remote
from shared.errors import LongwireError


class TaskOperations:
    def __init__(self, crew: AgentParts, reach: Reach, listing: Listing, remote: Remote) -> None:
        self._crew = crew
        self._reach = reach
        self._listing = listing
        self._remote = remote

    async def task_create(self, call: Call, name: str, workspace: str | None) -> Answer:
        await self._remote.sync()
        own = self._reach.card_of(call.caller)
        workspace = workspace or (own.workspace if own else DEFAULT_WORKSPACE)
        if why := self._reach.out_of_scope(own, name, workspace):
            raise LongwireError("not_allowed", f"You can't make that Task: {why}.")
        task = self._crew.tasks.create(name, workspace)
        return await self._remote.spread(self._listing.task(call.caller, task))

    async def task_list(self, call: Call) -> Answer:
        return Answer([self._listing.task(call.caller, task) for task in await self._tasks(call)])

    async def task_show(self, call: Call, name: str | None) -> Answer:
        name = name or self._listing.own_task(call.caller)
        task = next((task for task in await self._tasks(call) if task.id == name), None)
        if task is None:
            raise LongwireError(
                "unknown_task", f"You can see no Task {name[:40]!r}. See `longwire task list`."
            )
        parts = {
            "agents": self._listing.agents(call.caller),
            "jobs": map(self._listing.job, self._listing.jobs(call.caller)),
            "roles": self._listing.roles(call.caller),
        }
        within = {part: [item for item in items if item["task"] == name] for part, items in parts.items()}
        return Answer(self._listing.task(call.caller, task) | within)

    async def _tasks(self, call: Call) -> list[Task]:
        await self._remote.sync()
        own, tasks = self._reach.card_of(call.caller), self._crew.tasks.all().values()
        return [task for task in tasks if not self._reach.out_of_scope(own, task.id, task.workspace)]
