"""What the child's host does for a delegation. The parent's host calls it, be that this one or another."""

import os
import tempfile

from msgspec import Struct
from msgspec.structs import asdict

from host_agent.access.admission import Admission
from host_agent.agents.card import Order
from host_agent.agents.lifecycle import Lifecycle
from host_agent.agents.registry import Registry
from host_agent.base.clock import now
from host_agent.operations.agents.launching import Launching
from host_agent.operations.arguments import convert
from host_agent.operations.call import Answer, Call
from host_agent.operations.files import receive_file, send_file
from host_agent.teamwork import bundles, worktrees
from host_agent.teamwork.foreman import Foreman
from host_agent.teamwork.git import has_commit
from host_agent.teamwork.records import Work, Worktree
from shared.errors import LongwireError
from shared.names import Id, Name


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


class CommitsGiven(Struct, frozen=True):
    commit: str


class JobSiteOperations:
    def __init__(
        self,
        registry: Registry,
        lifecycle: Lifecycle,
        foreman: Foreman,
        launching: Launching,
        admission: Admission,
    ) -> None:
        self._registry = registry
        self._lifecycle = lifecycle
        self._foreman = foreman
        self._launching = launching
        self._admission = admission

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
            async with worktrees.lock(worktree.repository):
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
        self._foreman.table.put(work)
        try:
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
        except LongwireError:
            await self._foreman.dismiss(work.id)
            raise
        self._foreman.take_on(work.id)
        return answer

    async def dismiss_job(self, call: Call, data: object) -> Answer:
        work = self._foreman.table.get(convert(data, str, "The job"))
        if work and work.parent_host == call.caller.host and not work.briefed:
            await self._foreman.dismiss(work.id)
        return Answer({})

    async def give_commits(self, call: Call, data: object) -> Answer:
        asked = convert(data, CommitsWanted, "The request")
        worktree, commit = await self.gather(call.caller.host, asked.job)
        async with bundles.packed(worktree.repository, commit, asked.tips) as bundle:
            if bundle:
                await send_file(call, bundle)
        return Answer(asdict(CommitsGiven(commit)))

    async def gather(self, parent_host: str, job: str) -> tuple[Worktree, str]:
        work = self._foreman.table.get(job)
        if work is None or work.worktree is None or work.parent_host != parent_host:
            raise LongwireError("unknown_job", "This host has no worktree for that job any more.")
        card = self._registry.get(work.child)
        return work.worktree, await worktrees.gather(
            work.worktree, card.label if card else work.worktree.branch
        )

    async def _plan(self, opening: Opening) -> Worktree | None:
        if opening.branch is None:
            return None
        repository, name = await self._repository(opening.order), opening.order.name or opening.job[:8]
        return await worktrees.plan(repository, name, opening.branch, bundles.check_commit(opening.base))

    async def _repository(self, order: Order) -> str:
        if not self._launching.knows_folder(order):
            name = order.project.name if order.project else "NAME"
            raise LongwireError(
                "unknown_project",
                "This host doesn't know where that project lies. Clone it here, "
                f'and put {name} = "FOLDER" under '
                "[projects] in its config.toml.",
            )
        return await worktrees.repository_of(self._launching.folder(order))
