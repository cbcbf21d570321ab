"""`delegate`: vet every job, open every child, and only then send the briefs. A failure undoes it all."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from host_agent.agents.projects import unknown_project
from host_agent.base.clock import now
from host_agent.base.text import check_body, one_line
from host_agent.features.jobs.batch import JobRequest, at_line, parse_batch
from host_agent.features.jobs.directory import JobDirectory
from host_agent.features.jobs.handlers.job_site import JobSiteOperations, Opening, Vetted
from host_agent.features.jobs.parent_side import ParentSide
from host_agent.features.jobs.records import Job, JobStatus
from host_agent.features.jobs.views import JobViews
from host_agent.features.jobs.worktrees import bundles, checkouts, worktrees
from host_agent.link.account import HERE, Account
from host_agent.operations.arguments import convert
from host_agent.operations.call import Answer, Call
from host_agent.operations.launching import Launching
from host_agent.operations.remote import Remote
from shared.errors import LongwireError, ReportedError
from shared.names import new_id
from shared.payloads import Correspondent

_DEFAULT_INTERFACE = ("interface", "terminal")
_OWN_FIELDS = ("brief", "host", "worktree", "branch")


class _Plan(Struct, frozen=True):
    line: int | None
    job: Job
    brief: bytes
    opening: Opening
    tips: list[str] | None  # what the other host has, if it lacks the worktree's first commit


class DelegatingOperations:
    def __init__(
        self,
        jobs: JobDirectory,
        parent_side: ParentSide,
        site: JobSiteOperations,
        launching: Launching,
        job_views: JobViews,
        remote: Remote,
        account: Account,
    ) -> None:
        self._jobs = jobs
        self._parent_side = parent_side
        self._site = site
        self._launching = launching
        self._job_views = job_views
        self._remote = remote
        self._account = account

    async def delegate(self, call: Call, batch: str | None, timeout: float, **flags: Any) -> Answer:
        self._parent_side.check_parent(call.caller)
        plans: list[_Plan] = []
        batch_id = new_id()
        for line, wish in _wishes(call, batch, flags):
            with _naming(line):
                plans.append(await self._plan(call, line, wish, batch_id, plans))
        hints = await self._open_all(call, plans, timeout)
        jobs = [self._job_views.view(self._jobs.find(plan.job.id, call.caller)) for plan in plans]
        how = (
            "as a message, so end your turn rather than wait" if call.caller.agent else "to `longwire inbox`"
        )
        hints.append(f"The {'results come together' if batch else 'result comes'} {how}.")
        return Answer(jobs if batch is not None else jobs[0], hint=" ".join(hints))

    async def _plan(
        self, call: Call, line: int | None, wish: JobRequest, batch: str, earlier: list[_Plan]
    ) -> _Plan:
        brief, id = check_body(wish.brief.encode(errors="replace")), new_id()
        if wish.no_inbox:
            raise LongwireError(
                "no_inbox", "A child with no inbox could never be told anything. Drop --no-inbox."
            )
        where = HERE if wish.host is None else self._account.find(wish.host)
        name = f"{wish.kind[:24]}-{id[:4]}" if wish.name is None else wish.name
        flags: dict[str, Any] = {key: value for key, value in asdict(wish).items() if key not in _OWN_FIELDS}
        flags["name"] = name
        order = self._launching.order(call, where, is_prompted=True, **flags)
        if where != HERE and order.cwd == "~" and not wish.cwd:
            raise unknown_project(None)  # a new terminal opens in the home, so being there is no choice
        neighbours = [plan for plan in earlier if plan.job.child_host == where]
        repository, branch, base = None, None, ""
        if wish.worktree or wish.branch:
            repository = await worktrees.repository_of((order.cwd if where == HERE else call.cwd) or "")
            branch, base = wish.branch or f"longwire/{name}", await worktrees.head_of(repository)
            await worktrees.check_branch(repository, branch)
        if any(plan.job.child.name == name for plan in neighbours):
            raise LongwireError(
                "name_taken", f"An earlier job already names its child {name}. Choose another."
            )
        if branch and any(plan.job.branch == branch for plan in earlier):
            raise LongwireError(
                "branch_exists", f"An earlier job already has the branch {branch}. Choose another."
            )
        opening = Opening(
            job=id, child=new_id(), order=order, branch=branch, base=base, others=len(neighbours)
        )
        answer = await self._remote.step(call, where, self._site.vet_job, opening)
        vetted = answer.result_as(Vetted)
        job = Job(
            id=id,
            parent=call.caller.correspondent,
            child=Correspondent(opening.child, name, wish.kind),
            child_host=where,
            batch=batch,
            task=vetted.task,
            title=one_line(brief[:400].decode(errors="ignore"))[:80],
            created_at=now() + len(earlier),
            repository=repository,
            branch=branch,
            target=await checkouts.current_branch(repository) if repository else None,
        )
        return _Plan(line, job, brief, replace(opening, others=0), vetted.tips)

    async def _open_all(self, call: Call, plans: list[_Plan], timeout: float) -> list[str]:
        """The jobs are on disk first, so that a daemon that dies meanwhile has its children removed."""
        self._parent_side.propose([plan.job for plan in plans])
        try:
            for plan in plans:
                with _naming(plan.line):
                    await self._send_commits(call, plan)
            opened = await asyncio.gather(
                *(self._open(call, plan, timeout) for plan in plans), return_exceptions=True
            )
            for outcome in opened:
                if isinstance(outcome, BaseException):
                    raise outcome
            self._parent_side.begin([(plan.job, plan.brief) for plan in plans])
        except Exception:
            await asyncio.gather(*(self._abandon(call, plan.job) for plan in plans))
            raise
        return [answer.hint for answer in opened if isinstance(answer, Answer) and answer.hint]

    async def _send_commits(self, call: Call, plan: _Plan) -> None:
        if plan.tips is None or plan.job.repository is None:
            return
        async with bundles.packed(plan.job.repository, plan.opening.base, plan.tips) as bundle:
            if bundle:
                await self._remote.invoke(
                    call.caller, plan.job.child_host, "take_commits", plan.opening, upload=bundle
                )

    async def _open(self, call: Call, plan: _Plan, timeout: float) -> Answer:
        with _naming(plan.line):
            return await self._remote.step(
                call, plan.job.child_host, self._site.open_job, plan.opening, timeout=timeout
            )

    async def _abandon(self, call: Call, job: Job) -> None:
        with suppress(ReportedError):  # a host that is out of reach learns of it from the job's row
            await self._remote.step(call, job.child_host, self._site.dismiss_job, job.id)
        self._parent_side.table.update(job.id, status=JobStatus.ABANDONED, finished_at=now())


def _wishes(call: Call, batch: str | None, flags: dict[str, Any]) -> list[tuple[int | None, JobRequest]]:
    if batch is not None:
        given = (name for name, value in flags.items() if value and (name, value) != _DEFAULT_INTERFACE)
        if call.body or any(given):
            raise LongwireError("usage", "With --batch, each job's brief and options go in its own line.")
        return list(parse_batch(batch))
    if flags["kind"] is None:
        raise LongwireError(
            "usage", "Give a brief and --kind KIND, or --batch FILE. `longwire guide` helps to choose."
        )
    return [(None, convert(flags | {"brief": check_body(call.body).decode()}, JobRequest, "The job"))]


@contextmanager
def _naming(line: int | None) -> Iterator[None]:
    try:
        yield
    except LongwireError as error:
        raise (error if line is None else at_line(line, error)) from None
