"""Making, listing and showing Tasks."""

from host_agent.access.reach import Reach
from host_agent.agents.card import DEFAULT_WORKSPACE
from host_agent.agents.tasks import Task, TaskStore
from host_agent.features.jobs.views import JobViews
from host_agent.features.roles.roles import Roles
from host_agent.features.roles.views import RoleViews
from host_agent.operations.call import Answer, Call
from host_agent.operations.listing import Listing
from host_agent.operations.remote import Remote
from shared.errors import LongwireError


class TaskOperations:
    def __init__(
        self,
        tasks: TaskStore,
        reach: Reach,
        listing: Listing,
        job_views: JobViews,
        roles: Roles,
        role_views: RoleViews,
        remote: Remote,
    ) -> None:
        self._tasks = tasks
        self._reach = reach
        self._listing = listing
        self._job_views = job_views
        self._roles = roles
        self._role_views = role_views
        self._remote = remote

    async def task_create(self, call: Call, name: str, workspace: str | None) -> Answer:
        await self._remote.sync()
        own = self._reach.card_of(call.caller)
        workspace = workspace or (own.workspace if own else DEFAULT_WORKSPACE)
        if why := self._reach.out_of_scope(own, name, workspace):
            raise LongwireError("not_allowed", f"You can't make that Task: {why}.")
        task = self._tasks.create(name, workspace)
        return await self._remote.spread(self._listing.task(call.caller, task))

    async def task_list(self, call: Call) -> Answer:
        return Answer([self._listing.task(call.caller, task) for task in await self._visible(call)])

    async def task_show(self, call: Call, name: str | None) -> Answer:
        name = name or self._listing.own_task(call.caller)
        task = next((task for task in await self._visible(call) if task.id == name), None)
        if task is None:
            raise LongwireError(
                "unknown_task", f"You can see no Task {name[:40]!r}. See `longwire task list`."
            )
        parts = {
            "agents": self._listing.agents(call.caller, self._roles.by_holder()),
            "jobs": map(self._job_views.view, self._job_views.visible_to(call.caller)),
            "roles": self._role_views.visible_to(call.caller),
        }
        within = {part: [item for item in items if item["task"] == name] for part, items in parts.items()}
        return Answer(self._listing.task(call.caller, task) | within)

    async def _visible(self, call: Call) -> list[Task]:
        await self._remote.sync()
        own, tasks = self._reach.card_of(call.caller), self._tasks.all().values()
        return [task for task in tasks if not self._reach.out_of_scope(own, task.id, task.workspace)]
