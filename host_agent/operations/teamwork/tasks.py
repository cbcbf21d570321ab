"""Tasks, roles and the agent-selection guide."""

import msgspec

from host_agent.access.party import Party
from host_agent.access.reach import Reach
from host_agent.agents.card import DEFAULT_TASK, DEFAULT_WORKSPACE
from host_agent.agents.crew import Crew
from host_agent.agents.tasks import Task, TaskList
from host_agent.base.channel import Json
from host_agent.base.settings import SettingsFile
from host_agent.link.account import HERE
from host_agent.operations.call import Answer, Call
from host_agent.operations.listing import Listing
from host_agent.operations.remote import Remote
from host_agent.teamwork.guide import read_guide
from host_agent.teamwork.roles import Roles
from shared.errors import LongwireError


class OrganisingOperations:
    def __init__(
        self, crew: Crew, roles: Roles, reach: Reach, listing: Listing, remote: Remote, settings: SettingsFile
    ) -> None:
        self._crew = crew
        self._roles = roles
        self._reach = reach
        self._listing = listing
        self._remote = remote
        self._settings = settings

    async def guide(self, call: Call) -> Answer:
        return Answer({"sections": msgspec.to_builtins(read_guide(self._settings.path, call.cwd))})

    async def task_create(self, call: Call, name: str, workspace: str | None) -> Answer:
        await self._remote.sync()
        own = self._reach.card_of(call.caller)
        workspace = workspace or (own.workspace if own else DEFAULT_WORKSPACE)
        if why := self._reach.out_of_scope(own, name, workspace):
            raise LongwireError("not_allowed", f"You can't make that Task: {why}.")
        task = self._crew.tasks.create(name, workspace)
        await self._crew.flush()
        return Answer(self._task(call, task))

    async def task_list(self, call: Call) -> Answer:
        return Answer([self._task(call, task) for task in await self._tasks(call)])

    async def task_show(self, call: Call, name: str | None) -> Answer:
        name = name or self._own_task(call)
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
        return Answer(self._task(call, task) | within)

    async def role_claim(self, call: Call, role: str) -> Answer:
        await self._prepare_roles()
        card = self._crew.registry[call.caller.id]
        self._roles.claim(card, role)
        await self._crew.flush()
        await self._remote.sync()
        self._roles.check_holds(card, role)
        held = self._listing.roles(call.caller)
        return Answer(next(each for each in held if (each["task"], each["role"]) == (card.task, role)))

    async def role_release(self, call: Call, role: str, task: str | None) -> Answer:
        await self._prepare_roles()
        task = task or self._own_task(call)
        claim, _ = self._roles.holders().get((task, role), (None, None))
        if claim is None:
            raise LongwireError(
                "unknown_role", f"Nobody holds {role[:40]!r} in {task[:40]}. See `longwire role list`."
            )
        if not call.caller.is_person and claim.agent != call.caller.id:
            raise LongwireError("not_allowed", "Only its holder, or a person, may release a role.")
        if claim.host != HERE:
            args = {"role": role, "task": task}
            return await self._remote.run(call, claim.host, "role_release", args, changes_agents=True)
        self._roles.release(claim)
        await self._crew.flush()
        return Answer({"role": role, "task": task, "holder": None})

    async def role_list(self, call: Call) -> Answer:
        await self._prepare_roles()
        return Answer(self._listing.roles(call.caller))

    async def _prepare_roles(self) -> None:
        if not self._settings.current.roles.enabled:
            raise LongwireError("not_allowed", "Roles are switched off here, by the `roles.enabled` setting.")
        await self._remote.sync()

    async def _tasks(self, call: Call) -> list[Task]:
        await self._remote.sync()
        own, tasks = self._reach.card_of(call.caller), self._crew.tasks.all().values()
        return [task for task in tasks if not self._reach.out_of_scope(own, task.id, task.workspace)]

    def _own_task(self, call: Call) -> str:
        own = self._reach.card_of(call.caller)
        return own.task if own else DEFAULT_TASK

    def _task(self, call: Call, task: Task) -> Json:
        return task_view(self._crew.tasks, self._listing, call.caller, task)


def task_view(tasks: TaskList, listing: Listing, caller: Party, task: Task) -> Json:
    count = sum(card.task == task.id for card in listing.cards(caller))
    return {"name": task.id, "workspace": task.workspace, "agent_count": count} | tasks.sharing(task.id)
