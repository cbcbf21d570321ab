"""The agents, Tasks, jobs and roles that a caller can see, as JSON."""

from host_agent.access.party import Party
from host_agent.access.reach import Reach
from host_agent.agents.card import DEFAULT_TASK, Card
from host_agent.agents.directory import Directory
from host_agent.agents.tasks import Task, TaskList
from host_agent.base.channel import Json
from host_agent.base.clock import rfc3339
from host_agent.features.jobs.jobs import Jobs
from host_agent.features.jobs.records import Job
from host_agent.features.roles.roles import Roles
from host_agent.link.account import HERE, Account
from host_agent.operations.views import Views
from shared.errors import not_allowed


class Listing:
    def __init__(
        self,
        directory: Directory,
        tasks: TaskList,
        jobs: Jobs,
        roles: Roles,
        reach: Reach,
        views: Views,
        account: Account,
    ) -> None:
        self._directory = directory
        self._tasks = tasks
        self._jobs = jobs
        self._roles = roles
        self._reach = reach
        self.withheld = reach.withheld
        self._views = views
        self._account = account

    def cards(self, caller: Party, *, all: bool = False) -> list[Card]:
        own, account = self._reach.card_of(caller), self._account
        cards = [
            card
            for card in self._directory.visible()
            if self._reach.is_listed(own, card)
            and (
                all or not (card.archived or (card.host != HERE and account.state_of(card.host) == "revoked"))
            )
        ]
        return sorted(
            cards, key=lambda card: (card.host != HERE, account.name_of(card.host), card.created_at)
        )

    def agents(self, caller: Party, *, all: bool = False) -> list[Json]:
        roles = self._roles.by_holder()
        return [self._agent(card, roles.get(card.id, [])) for card in self.cards(caller, all=all)]

    def own_task(self, caller: Party) -> str:
        own = self._reach.card_of(caller)
        return own.task if own else DEFAULT_TASK

    def task(self, caller: Party, task: Task) -> Json:
        count = sum(card.task == task.id for card in self.cards(caller))
        view = {"name": task.id, "workspace": task.workspace, "agent_count": count}
        return view | self._tasks.sharing(task.id)

    def roles(self, caller: Party) -> list[Json]:
        own = self._reach.card_of(caller)
        return [
            {
                "role": claim.role,
                "task": claim.task,
                "holder": self._views.party(Party.of(card)),
                "since": rfc3339(claim.claimed_at),
            }
            for claim, card in self._roles.holders().values()
            if self._reach.is_listed(own, card)
        ]

    def find_job(self, caller: Party, wanted: str) -> Job:
        job = self._jobs.find(wanted, caller)
        if not self._may_see(caller, job):
            raise not_allowed("That job is outside your scope. See `longwire job list`.")
        return job

    def jobs(self, caller: Party) -> list[Job]:
        visible = [job for job in self._jobs.visible() if self._may_see(caller, job)]
        return sorted(visible, key=lambda job: job.created_at)

    def job(self, job: Job) -> Json:
        work = self._jobs.work_of(job)
        latest = self._jobs.latest_of(job)
        waiting_for = work.waiting_for if work and latest.status.is_open else None
        return {
            "id": job.id,
            "title": job.title,
            "status": "blocked" if waiting_for == "login" else latest.status,
            "waiting_for": waiting_for,
            "setback": self._jobs.setback_of(job),
            "parent": self._views.party(job.parent_party),
            "child": self._views.party(job.child_party),
            "task": job.task,
            "batch": job.batch,
            "result": None if latest.status.is_open else latest.result,
            "result_is_cut": latest.is_cut,
            "branch": job.branch,
            "target": job.target,
            "worktree": work.worktree.path if work and work.worktree else None,
            "merged": job.merged,
            "conflicts": job.conflicts,
            "created_at": rfc3339(job.created_at),
            "finished_at": rfc3339(job.finished_at) if job.finished_at else None,
        }

    def _may_see(self, caller: Party, job: Job) -> bool:
        own, child = self._reach.card_of(caller), self._directory.get(job.child_host, job.child.id)
        is_involved = caller.is_person or caller.id in (job.parent.id, job.child.id)
        parent = self._directory.get(job.host, job.parent.id)
        shows_parent = parent is None or self._reach.is_listed(own, parent)
        return is_involved or (shows_parent and child is not None and self._reach.is_listed(own, child))

    def _agent(self, card: Card, roles: list[str]) -> Json:
        why_not = self._reach.why_not(card)
        can = {"refer": True, "read": "read" not in why_not, "message": "message" not in why_not}
        return self._views.agent(card) | {"roles": roles, "can": can, "why_not": why_not}
