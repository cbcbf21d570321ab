"""What the child's host does for a delegation. The parent's host calls it, be that this one or another."""

import os
import tempfile

from msgspec import Struct
from msgspec.structs import asdict, replace

from host_agent.access.admission import Admission
from host_agent.agents.card import Order
from host_agent.agents.lifecycle import Lifecycle
from host_agent.agents.registry import Registry
from host_agent.base.channel import Closed
from host_agent.base.clock import now
from host_agent.features.jobs.child_side import ChildSide
from host_agent.features.jobs.records import Work, Worktree
from host_agent.features.jobs.worktrees import bundles, checkouts, gathering, worktrees
from host_agent.features.jobs.worktrees.gathering import GatheredWork
from host_agent.features.jobs.worktrees.git import has_commit
from host_agent.features.jobs.worktrees.hooks import GitHooks
from host_agent.features.jobs.worktrees.risky_files import FileChoices
from host_agent.features.jobs.worktrees.worktrees import RepositoryLocks
from host_agent.operations.arguments import convert
from host_agent.operations.call import Answer, Call
from host_agent.operations.files import receive_file, send_file
from host_agent.operations.launching import Launching
from shared.errors import LongwireError, ReportedError
from shared.names import Id, Name
from shared.status import AgentStatus


class Opening(Struct, frozen=True, kw_only=True):
    job: Id
    child: Id
    order: Order
    branch: str | None = None  # for a worktree, with the commit that it starts from
    base: str = ""
    others: int = 0  # how many of its batch come before it on this host


class Vetted(Struct, frozen=True):
    task: Name
    tips: list[str] | None  # the commits that this host has, if it lacks the worktree's first


class CommitsWanted(Struct, frozen=True):
    job: Id
    tips: list[str]
    choices: FileChoices | None = None  # a host that gives them also calls `keep_leftovers`


class Leftovers(Struct, frozen=True):
    job: Id
    commit: str


class JobSiteOperations:
    def __init__(
        self,
        registry: Registry,
        lifecycle: Lifecycle,
        child_side: ChildSide,
        launching: Launching,
        admission: Admission,
        locks: RepositoryLocks,
    ) -> None:
        self._registry = registry
        self._lifecycle = lifecycle
        self._child_side = child_side
        self._launching = launching
        self._admission = admission
        self._locks = locks

    async def vet_job(self, call: Call, data: object) -> Answer:
        """It changes nothing. If this host lacks the worktree's first commit, it says which it has."""
        opening = convert(data, Opening, "The job")
        order, folder = opening.order, self._launching.folder(opening.order)
        standing = self._admission.admit(call.caller, order, folder, others=opening.others)
        self._lifecycle.kind_for(order)
        self._registry.check_name_free(order.name)
        if not os.path.isdir(folder):
            raise LongwireError("no_such_folder", f"{folder} is not a folder. Create it, or give --cwd.")
        worktree = await self._plan(opening)
        lacks_base = worktree and not await has_commit(worktree.repository, worktree.base)
        tips = await bundles.tips(worktree.repository) if worktree and lacks_base else None
        return Answer(asdict(Vetted(standing.task, tips)))

    async def take_commits(self, call: Call, data: object) -> Answer:
        opening = convert(data, Opening, "The job")
        self._admission.admit(call.caller, opening.order, self._launching.folder(opening.order))
        repository = await self._repository(opening.order)
        with tempfile.NamedTemporaryFile(suffix=".bundle") as bundle:
            await receive_file(call, bundle.file)
            await bundles.unpack(repository, bundle.name)
        return Answer({})

    async def open_job(self, call: Call, data: object, timeout: float) -> Answer:
        opening = convert(data, Opening, "The job")
        await self.vet_job(call, data)
        worktree, cwd = await self._plan(opening), None
        if worktree:
            async with self._locks.of(worktree.repository):
                await worktrees.create(worktree)
            inner = os.path.relpath(
                os.path.realpath(self._launching.folder(opening.order)), worktree.repository
            )
            cwd = os.path.normpath(os.path.join(worktree.path, inner))
            cwd = cwd if os.path.isdir(cwd) else worktree.path
        work = Work(
            id=opening.job,
            parent_host=call.caller.host,
            child=opening.child,
            created_at=now(),
            worktree=worktree,
        )
        self._child_side.table.put(work)
        try:
            note = await self._run_checkout_hook(call, worktree) if worktree else None
            child = await self._launching.launch(
                call, opening.order, cwd, id=opening.child, branch=opening.branch
            )
            answer = await self._launching.see_started(child, timeout)
            if answer.exit:
                raise LongwireError(
                    "agent_not_ready",
                    f"{opening.order.name} showed no prompt that Longwire recognises within {timeout:g} "
                    "seconds, so it could not be given its brief. Try that kind with `longwire start`, "
                    "or raise --timeout.",
                )
        except (ReportedError, Closed):
            await self._child_side.dismiss(work.id)
            raise
        self._child_side.take_on(work.id)
        return replace(answer, hint=" ".join(filter(None, (answer.hint, note))) or None)

    async def dismiss_job(self, call: Call, data: object) -> Answer:
        work = self._child_side.table.get(convert(data, str, "The job"))
        if work and work.parent_host == call.caller.host and not work.briefed:
            await self._child_side.dismiss(work.id)
        return Answer({})

    async def give_commits(self, call: Call, data: object) -> Answer:
        return await call.while_connected(self._give(call, convert(data, CommitsWanted, "The request")))

    async def keep_leftovers(self, call: Call, data: object) -> Answer:
        merged = convert(data, Leftovers, "The request")
        _, worktree = self._work(call.caller.host, merged.job)
        await gathering.keep(worktree, bundles.check_commit(merged.commit))
        return Answer({})

    async def gather(self, parent_host: str, job: str, choices: FileChoices) -> GatheredWork:
        work, worktree = self._work(parent_host, job)
        card = self._registry.get(work.child)
        gathered = await gathering.gather(worktree, card.label if card else worktree.branch, choices)
        if card and card.status is AgentStatus.WORKING and gathered.leftovers:
            raise LongwireError(
                "job_running",
                f"{card.label} is at work, so its uncommitted files may be half written. "
                "Wait for it or stop it, then merge again.",
            )
        return gathered

    async def _give(self, call: Call, asked: CommitsWanted) -> Answer:
        _, worktree = self._work(call.caller.host, asked.job)
        gathered = await self.gather(call.caller.host, asked.job, asked.choices or FileChoices())
        if gathered.leftovers and asked.choices is None:
            await gathering.keep(worktree, gathered.commit)
        async with bundles.packed(worktree.repository, gathered.commit, asked.tips) as bundle:
            if bundle:
                await send_file(call, bundle)
        return Answer(asdict(gathered))

    def _work(self, parent_host: str, job: str) -> tuple[Work, Worktree]:
        work = self._child_side.table.get(job)
        if work is None or work.worktree is None or work.parent_host != parent_host:
            raise LongwireError("unknown_job", "This host has no worktree for that job any more.")
        return work, work.worktree

    async def _run_checkout_hook(self, call: Call, worktree: Worktree) -> str | None:
        hooks = await GitHooks.of(checkouts.own_checkout(worktree.repository))
        if "post-checkout" not in hooks.names:
            return None
        return await call.while_connected(worktrees.run_checkout_hook(worktree, hooks))

    async def _plan(self, opening: Opening) -> Worktree | None:
        if opening.branch is None:
            return None
        repository, name = await self._repository(opening.order), opening.order.name or opening.job[:8]
        return await worktrees.plan(repository, name, opening.branch, bundles.check_commit(opening.base))

    async def _repository(self, order: Order) -> str:
        return await worktrees.repository_of(self._launching.folder(order))
