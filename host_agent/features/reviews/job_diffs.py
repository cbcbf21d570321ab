"""`review diff`: publishing what a job has changed so far, from whichever host has its worktree."""

import tempfile
from typing import IO

from host_agent.features.artifacts.names import marked, name_for
from host_agent.features.jobs.directory import JobDirectory
from host_agent.features.jobs.views import JobViews
from host_agent.features.reviews.changes import write_changes
from host_agent.link.account import HERE
from host_agent.operations.arguments import convert
from host_agent.operations.call import Answer, Ask, Call
from host_agent.operations.files import send_file
from host_agent.operations.remote import Remote
from shared.errors import LongwireError


class JobDiffOperations:
    def __init__(self, jobs: JobDirectory, job_views: JobViews, remote: Remote, ask: Ask) -> None:
        self._jobs = jobs
        self._job_views = job_views
        self._remote = remote
        self._ask = ask

    async def review_diff(self, call: Call, job: str, task: str | None) -> Answer:
        await self._remote.sync()
        found = self._job_views.find(call.caller, job)
        with tempfile.NamedTemporaryFile() as diff:
            if found.child_host == HERE:
                await self._write(found.id, diff.file)
            else:
                await self._remote.invoke(
                    call.caller, found.child_host, "give_diff", found.id, download=diff.file
                )
            if not diff.tell():
                raise LongwireError("invalid_diff", "That job has changed nothing yet. Try again later.")
            diff.flush()
            name = name_for(f"{found.child_party.label}.diff")
            wanted = {"path": diff.name, "origin": f"{found.id}/{name}", "task": task}
            try:
                return await self._ask(call.caller, "artifact_publish", wanted)
            except LongwireError as error:
                if error.code != "name_taken":
                    raise
            return await self._ask(
                call.caller, "artifact_publish", wanted | {"name": marked(name, found.id[:6])}
            )

    async def give_diff(self, call: Call, data: object) -> Answer:
        self._job_views.find(call.caller, job := convert(data, str, "The job"))
        with tempfile.TemporaryFile() as diff:
            await self._write(job, diff)
            diff.seek(0)
            await send_file(call, diff)
        return Answer({})

    async def _write(self, job: str, into: IO[bytes]) -> None:
        if (worktree := self._jobs.worktree_here(job)) is None:
            raise LongwireError("no_worktree", "That job has no worktree. Publish what `git diff` prints.")
        await write_changes(worktree, into)
