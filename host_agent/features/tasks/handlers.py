"""Making, listing and showing Tasks."""

from collections.abc import Callable

from host_agent.access.reach import Reach
from host_agent.agents.card import DEFAULT_WORKSPACE
from host_agent.agents.tasks import Task, TaskStore
from host_agent.features.jobs.views import JobViews
from host_agent.features.roles.views import RoleViews
from host_agent.features.tasks.commands import TaskCreate, TaskList, TaskShow
from host_agent.features.tasks.results import TaskDetails
from host_agent.operations.call import Answer, Call
from host_agent.operations.listing import Listing
from host_agent.operations.remote import Remote
from host_agent.operations.results import TaskView
from shared.errors import LongwireError


class TaskOperations:
    def __init__(
        self,
        tasks: TaskStore,
        reach: Reach,
        listing: Listing,
        job_views: JobViews,
        roles_by_holder: Callable[[], dict[str, list[str]]],
        role_views: RoleViews,
        remote: Remote,
    ) -> None:
        self._tasks = tasks
        self._reach = reach
        self._listing = listing
        self._job_views = job_views
        self._roles_by_holder = roles_by_holder
        self._role_views = role_views
        self._remote = remote

    async def task_create(self, call: Call, args: TaskCreate) -> Answer[TaskView]:
        await self._remote.sync()
        own = self._reach.card_of(call.caller)
        workspace = args.workspace or (own.workspace if own else DEFAULT_WORKSPACE)
        if why := self._reach.out_of_scope(own, args.name, workspace):
            raise LongwireError("not_allowed", f"You can't make that Task: {why}.")
        task = self._tasks.create(args.name, workspace)
        return await self._remote.spread(self._listing.task(call.caller, task))

    async def task_list(self, call: Call, _: TaskList) -> Answer[list[TaskView]]:
        return Answer([self._listing.task(call.caller, task) for task in await self._visible(call)])

    async def task_show(self, call: Call, args: TaskShow) -> Answer[TaskDetails]:
        name = args.name or self._listing.own_task(call.caller)
        task = next((task for task in await self._visible(call) if task.id == name), None)
        if task is None:
            raise LongwireError(
                "unknown_task", f"You can see no Task {name[:40]!r}. See `longwire task list`."
            )
        agents = self._listing.agents(call.caller, self._roles_by_holder())
        jobs, roles = self._job_views.visible_to(call.caller), self._role_views.visible_to(call.caller)
        details: TaskDetails = {
            **self._listing.task(call.caller, task),
            "agents": [agent for agent in agents if agent["task"] == name],
            "jobs": [self._job_views.view(job) for job in jobs if job.task == name],
            "roles": [role for role in roles if role["task"] == name],
        }
        return Answer(details)

    async def _visible(self, call: Call) -> list[Task]:
        await self._remote.sync()
        own, tasks = self._reach.card_of(call.caller), self._tasks.all().values()
        return [task for task in tasks if not self._reach.out_of_scope(own, task.id, task.workspace)]
