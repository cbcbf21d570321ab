"""Tasks, and the workspaces that they belong to."""

from host_agent.agents.card import DEFAULT_TASK, DEFAULT_WORKSPACE
from host_agent.agents.directory import Directory
from host_agent.agents.shares import Shares
from host_agent.base.clock import now
from host_agent.base.spelling import did_you_mean
from host_agent.link.pending import PendingList
from host_agent.link.permissions import HostPermissions
from host_agent.link.tables import Row, Tables
from shared import limits
from shared.errors import LongwireError, not_allowed
from shared.names import Millis, Name, check_name


class Task(Row, frozen=True, kw_only=True):
    """A Task's id is its name."""

    workspace: Name
    created_at: Millis


class TaskStore:
    def __init__(
        self, tables: Tables, directory: Directory, permissions: HostPermissions, pending: PendingList
    ) -> None:
        self._permissions = permissions
        self._directory = directory
        self._table = tables.table("task", Task)
        self.shares = Shares(tables, pending)
        self.sync = tables.sync

    def all(self) -> dict[str, Task]:
        """Every Task by name.

        Of two that were given one name while their hosts were apart, the earlier stands.
        """
        found = {DEFAULT_TASK: Task(id=DEFAULT_TASK, workspace=DEFAULT_WORKSPACE, created_at=0)}
        for task in sorted(self._table, key=lambda task: (task.created_at, task.workspace)):
            found.setdefault(task.id, task)
        for share in self.shares.all().values():
            found.setdefault(
                share.task, Task(id=share.task, workspace=share.workspace, created_at=share.made_at)
            )
        # A Task that only `--task` has named lasts as long as it has agents. A limited host's agent can't
        # move it to another workspace.
        cards = self._directory.cards()
        limited = {
            host for host in {card.host for card in cards} if not self._permissions.lets(host, "control")
        }
        for card in sorted(cards, key=lambda card: (card.host in limited, card.created_at)):
            found.setdefault(
                card.task, Task(id=card.task, workspace=card.workspace, created_at=card.created_at)
            )
        return found

    def find(self, name: str) -> Task:
        if name not in (known := self.all()):
            hint = did_you_mean(name, known, "`longwire task list` shows them.")
            raise LongwireError("unknown_task", f"There is no Task {name[:40]!r}. {hint}")
        return known[name]

    def check_writable(self, name: str) -> None:
        if self.shares.role_in(name) == "viewer":
            raise not_allowed(
                f"The Task {name} is shared with you as a viewer, so you can add and change nothing in it. "
                "Ask its owner for an editor's token, or use a Task of your own."
            )

    def create(self, name: str, workspace: str) -> Task:
        if name in self.all():
            raise LongwireError(
                "name_taken", f"There is already a Task named {name}. See `longwire task list`."
            )
        if len(self._table.own()) >= limits.MAX_TASKS:
            raise LongwireError(
                "too_many", f"This host has made {limits.MAX_TASKS} Tasks. Use one from `longwire task list`."
            )
        name, workspace = check_name(name, "a Task"), check_name(workspace, "a workspace")
        return self._table.put(Task(id=name, workspace=workspace, created_at=now()))
