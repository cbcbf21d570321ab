"""`review diff`: publishing what a job has changed so far, from whichever host has its worktree."""

import tempfile
from typing import IO

from host_agent.features.artifacts.commands import ArtifactPublish
from host_agent.features.artifacts.names import marked, name_for
from host_agent.features.artifacts.results import ArtifactView
from host_agent.features.jobs.directory import JobDirectory
from host_agent.features.jobs.views import JobViews
from host_agent.features.jobs.worktrees.diffing import write_diff
from host_agent.features.reviews.commands import GiveDiff, ReviewDiff
from host_agent.features.reviews.diffs import too_large
from host_agent.link.account import HERE
from host_agent.operations.call import Answer, Call, Perform
from host_agent.operations.files import send_file
from host_agent.operations.remote import Remote
from host_agent.operations.results import Nothing
from shared import limits
from shared.errors import LongwireError


class JobDiffOperations:
    def __init__(self, jobs: JobDirectory, job_views: JobViews, remote: Remote, perform: Perform) -> None:
        self._jobs = jobs
        self._job_views = job_views
        self._remote = remote
        self._perform = perform

    async def review_diff(self, call: Call, args: ReviewDiff) -> Answer[ArtifactView]:
        await self._remote.sync()
        job = self._job_views.find(call.caller, args.job)
        with tempfile.NamedTemporaryFile() as diff:
            if job.child_host == HERE:
                await self._write(job.id, diff.file)
            else:
                await self._remote.ask(call.caller, job.child_host, GiveDiff(data=job.id), download=diff.file)
            if not diff.tell():
                raise LongwireError("invalid_diff", "That job has changed nothing yet. Try again later.")
            diff.flush()
            name = name_for(f"{job.child_party.label}.diff")
            publishing = ArtifactPublish(path=diff.name, origin=f"{job.id}/{name}", task=args.task)
            try:
                return await self._perform(call.caller, publishing)
            except LongwireError as error:
                if error.code != "name_taken":
                    raise
            publishing.name = marked(name, job.id[:6])
            return await self._perform(call.caller, publishing)

    async def give_diff(self, call: Call, args: GiveDiff) -> Answer[Nothing]:
        self._job_views.find(call.caller, args.data)  # it raises unless the caller may see that job
        with tempfile.TemporaryFile() as diff:
            await self._write(args.data, diff)
            diff.seek(0)
            await send_file(call, diff)
        return Answer({})

    async def _write(self, job: str, into: IO[bytes]) -> None:
        if (worktree := self._jobs.worktree_here(job)) is None:
            raise LongwireError("no_worktree", "That job has no worktree. Publish what `git diff` prints.")
        await write_diff(worktree, into)
        if into.tell() > limits.MAX_DIFF:
            raise too_large()
