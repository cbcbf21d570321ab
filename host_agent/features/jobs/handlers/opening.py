"""The steps of `delegate` that run on the child's host, be that the parent's own or another."""

import os
import tempfile

from msgspec.structs import replace

from host_agent.access.admission import Admission
from host_agent.agents.card import Order
from host_agent.agents.lifecycle import Lifecycle
from host_agent.agents.registry import Registry
from host_agent.base.channel import Closed
from host_agent.base.clock import now
from host_agent.features.jobs.child_side import ChildSide
from host_agent.features.jobs.commands import DismissJob, OpenJob, TakeCommits, VetJob
from host_agent.features.jobs.records import Work, Worktree
from host_agent.features.jobs.results import OrderAccepted
from host_agent.features.jobs.steps import ChildOrder
from host_agent.features.jobs.store import WorkStore
from host_agent.features.jobs.supervision.watcher import JobWatcher
from host_agent.features.jobs.worktrees import bundles, checkouts, worktrees
from host_agent.features.jobs.worktrees.git import has_commit
from host_agent.features.jobs.worktrees.hooks import GitHooks
from host_agent.operations.call import Answer, Call
from host_agent.operations.files import receive_file
from host_agent.operations.launching import Launching
from host_agent.operations.readiness import Readiness
from host_agent.operations.results import Nothing, StartedAgent
from shared.errors import LongwireError, ReportedError


class OpeningOperations:
    def __init__(
        self,
        store: WorkStore,
        child_side: ChildSide,
        watcher: JobWatcher,
        registry: Registry,
        lifecycle: Lifecycle,
        launching: Launching,
        readiness: Readiness,
        admission: Admission,
    ) -> None:
        self._store = store
        self._child_side = child_side
        self._watcher = watcher
        self._registry = registry
        self._lifecycle = lifecycle
        self._launching = launching
        self._readiness = readiness
        self._admission = admission

    async def vet_job(self, call: Call, args: VetJob) -> Answer[OrderAccepted]:
        task, worktree = await self._vet(call, args.data)
        lacks_base = worktree and not await has_commit(worktree.repository, worktree.base)
        tips = await bundles.tips(worktree.repository) if worktree and lacks_base else None
        return Answer({"task": task, "tips": tips})

    async def take_commits(self, call: Call, args: TakeCommits) -> Answer[Nothing]:
        order = args.data.order
        self._admission.admit(call.caller, order, self._launching.folder(order))
        repository = await self._repository(order)
        with tempfile.NamedTemporaryFile(suffix=".bundle") as bundle:
            await receive_file(call, bundle.file)
            await bundles.unpack(repository, bundle.name)
        return Answer({})

    async def open_job(self, call: Call, args: OpenJob) -> Answer[StartedAgent]:
        wanted, timeout = args.data, args.timeout
        _, worktree = await self._vet(call, wanted)
        work = Work(
            id=wanted.job,
            parent_host=call.caller.host,
            child=wanted.child,
            created_at=now(),
            worktree=worktree,
        )
        try:
            async with self._child_side.launching(work):
                note = await _run_checkout_hook(call, worktree) if worktree else None
                cwd = _same_folder_in(worktree, self._launching.folder(wanted.order)) if worktree else None
                child = await self._launching.launch(
                    call, wanted.order, cwd, id=wanted.child, branch=wanted.branch
                )
            answer = await self._readiness.see_started(child, timeout)
            if answer.exit:
                raise LongwireError(
                    "agent_not_ready",
                    f"{wanted.order.name} showed no prompt that Longwire recognises within {timeout:g} "
                    "seconds, so it could not be given its brief. Try that kind with `longwire start`, "
                    "or raise --timeout.",
                )
        except (ReportedError, Closed):
            await self._child_side.dismiss(work.id)
            raise
        self._watcher.watch(work)
        return replace(answer, hint=" ".join(filter(None, (answer.hint, note))) or None)

    async def dismiss_job(self, call: Call, args: DismissJob) -> Answer[Nothing]:
        work = self._store.get(args.data)
        if work and work.parent_host == call.caller.host and not work.briefed:
            await self._child_side.dismiss(work.id)
        return Answer({})

    async def _vet(self, call: Call, wanted: ChildOrder) -> tuple[str, Worktree | None]:
        """Check the order, changing nothing. Returns the child's Task, and the worktree that it would get."""
        order, folder = wanted.order, self._launching.folder(wanted.order)
        standing = self._admission.admit(call.caller, order, folder, others=wanted.others)
        self._lifecycle.kind_for(order)
        self._registry.check_name_free(order.name)
        if self._store.get(wanted.job):
            raise LongwireError("usage", "This host already has a job with that id. Delegate it anew.")
        if not os.path.isdir(folder):
            raise LongwireError("no_such_folder", f"{folder} is not a folder. Create it, or give --cwd.")
        if wanted.branch is None:
            return standing.task, None
        repository, name = await self._repository(order), order.name or wanted.job[:8]
        base = bundles.check_commit(wanted.base)
        return standing.task, await worktrees.plan(repository, name, wanted.branch, base)

    async def _repository(self, order: Order) -> str:
        return await worktrees.repository_of(self._launching.folder(order))


def _same_folder_in(worktree: Worktree, folder: str) -> str:
    """The worktree's copy of a folder of its repository, or its top if it has no such folder."""
    inner = os.path.relpath(os.path.realpath(folder), worktree.repository)
    copy = os.path.normpath(os.path.join(worktree.path, inner))
    return copy if os.path.isdir(copy) else worktree.path


async def _run_checkout_hook(call: Call, worktree: Worktree) -> str | None:
    hooks = await GitHooks.of(checkouts.own_checkout(worktree.repository))
    if "post-checkout" not in hooks.names:
        return None
    return await call.while_connected(worktrees.run_checkout_hook(worktree, hooks))
