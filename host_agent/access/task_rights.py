"""Who may see, change and delete what a Task has."""

from host_agent.access.party import Party
from host_agent.access.reach import Reach
from host_agent.agents.card import DEFAULT_TASK
from host_agent.agents.tasks import TaskStore
from host_agent.base.settings import SettingsFile
from shared.errors import not_allowed


class TaskRights:
    def __init__(self, tasks: TaskStore, reach: Reach, settings: SettingsFile) -> None:
        self._tasks = tasks
        self._reach = reach
        self._settings = settings

    def to_read(self, caller: Party, task: str | None) -> str:
        """The Task that is meant: by default the caller's own."""
        own = self._reach.card_of(caller)
        found = self._tasks.find(task or (own.task if own else DEFAULT_TASK))
        if why := self._reach.out_of_scope(own, found.id, found.workspace):
            raise not_allowed(f"You can't reach that: {why}.")
        return found.id

    def to_write(self, caller: Party, task: str | None) -> str:
        """Whoever may read a Task may change it, unless it is shared with this account as a viewer."""
        self._tasks.check_writable(task := self.to_read(caller, task))
        return task

    async def synced_to_read(self, caller: Party, task: str | None) -> str:
        """As `to_read`, after hearing what is new on the other hosts."""
        await self._tasks.sync()
        return self.to_read(caller, task)

    async def synced_to_write(self, caller: Party, task: str | None) -> str:
        await self._tasks.sync()
        return self.to_write(caller, task)

    def is_shared(self, task: str) -> bool:
        return bool(self._tasks.shares.of_task(task))

    def other_writers(self, task: str, note: str) -> list[str]:
        """The other people who have written in a note."""
        return self._tasks.shares.writers_of(task, note)

    def check_may_delete(self, caller: Party, creator: str, what: str) -> None:
        """`creator` is an agent's id, or the person's."""
        if not (caller.is_person or caller.id == creator or self._settings.current.agents.may_delete_others):
            raise not_allowed(
                f"An agent may delete only what it created, and {what} is another's. Ask your person."
            )
