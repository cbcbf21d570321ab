"""Showing, ending and merging jobs."""

import tempfile

from host_agent.link.account import HERE
from host_agent.operations.call import Answer, Call
from host_agent.operations.listing import Listing
from host_agent.operations.remote import Remote
from host_agent.operations.teamwork.job_site import CommitsGiven, CommitsWanted, JobSiteOperations
from host_agent.teamwork import bundles, worktrees
from host_agent.teamwork.records import Job, JobStatus
from host_agent.teamwork.team import Team
from shared import limits
from shared.errors import LongwireError
from shared.names import tidy


class JobOperations:
    def __init__(self, team: Team, site: JobSiteOperations, listing: Listing, remote: Remote) -> None:
        self._jobs = team.jobs
        self._foreman = team.foreman
        self._site = site
        self._listing = listing
        self._remote = remote

    async def job_list(self, call: Call, open: bool) -> Answer:
        await self._remote.sync()
        jobs = map(self._listing.job, self._listing.jobs(call.caller))
        return Answer([job for job in jobs if job["result"] is None or not open])

    async def job_show(self, call: Call, job: str) -> Answer:
        found = await self._find(call, job)
        view = self._listing.job(found)
        if view["result_is_cut"] and found.child_host != HERE:
            return await self._remote.run(call, found.child_host, "job_show", {"job": found.id})
        if view["result_is_cut"] and (whole := self._foreman.whole_result(found.id)):
            view |= {"result": whole, "result_is_cut": False}
        return Answer(view)

    async def job_done(self, call: Call, job: str | None, text: str | None) -> Answer:
        return await self._end(call, job, text, JobStatus.DONE)

    async def job_fail(self, call: Call, job: str | None, text: str | None) -> Answer:
        return await self._end(call, job, text, JobStatus.FAILED)

    async def job_merge(self, call: Call, job: str) -> Answer:
        found = _as_parent(call, await self._find(call, job))
        if found.host != HERE:
            return await self._remote.run(call, found.host, "job_merge", {"job": found.id})
        if found.repository is None or found.branch is None:
            raise LongwireError(
                "no_worktree", "That job had no worktree, so its changes are where it made them."
            )
        if found.status.is_open:
            raise LongwireError("job_running", "That job has not ended. Its result will come as a message.")
        async with worktrees.lock(found.repository):
            commit, is_remote = await self._fetch(call, found, found.repository), found.child_host != HERE
            branch = await worktrees.name_commit(
                found.repository, commit, found.branch, may_advance=is_remote
            )
            conflicts = await worktrees.merge(found.repository, commit, branch)
        found = self._jobs.table.update(
            found.id,
            merged=not conflicts,
            conflicts=tuple(each[:200] for each in conflicts[: limits.NAMED_CONFLICTS]),
        )
        if conflicts:
            raise LongwireError(
                "merge_conflict",
                f"{branch} conflicts in {', '.join(found.conflicts)}. Nothing was changed. "
                f"In {found.repository}, "
                f"run `git merge {branch}`, resolve those files and commit.",
                files=conflicts,
            )
        return Answer(self._listing.job(found))

    async def _fetch(self, call: Call, job: Job, repository: str) -> str:
        """The child's last commit. From another host it comes as a bundle."""
        if job.child_host == HERE:
            return (await self._site.gather(HERE, job.id))[1]
        with tempfile.NamedTemporaryFile(suffix=".bundle") as bundle:
            asked = CommitsWanted(job.id, await bundles.tips(repository))
            answer = await self._remote.invoke(
                call.caller, job.child_host, "give_commits", asked, download=bundle.file
            )
            bundle.flush()
            if bundle.tell():
                await bundles.unpack(repository, bundle.name)
        return bundles.check_commit(answer.result_as(CommitsGiven).commit)

    async def _end(self, call: Call, job: str | None, text: str | None, status: JobStatus) -> Answer:
        own = self._foreman.open_work_of(call.caller.id)
        if own and job is not None and text is None and not self._may_name_a_job(call, job):
            job, text = None, job  # its one argument was the text
        if own and (job is None or own.id.startswith(job)):
            self._foreman.declare(own, status, text or "")
            hint = "Now end your turn." if status is JobStatus.FAILED else "The job ends with your turn."
            return Answer(self._listing.job(await self._find(call, own.id)), hint=hint)
        if job is None:
            raise LongwireError(
                "unknown_job", "You have no open job of your own. Name one from `longwire job list`."
            )
        found = _as_parent(call, await self._find(call, job))
        if found.host != HERE:
            operation = "job_done" if status is JobStatus.DONE else "job_fail"
            return await self._remote.run(call, found.host, operation, {"job": found.id, "text": text})
        if not found.status.is_open:
            raise LongwireError("too_late", f"That job has already ended as {found.status}.")
        by = "a person" if call.caller.is_person else "you"
        return Answer(
            self._listing.job(self._jobs.call_off(found.id, status, text or f"It was ended by {by}."))
        )

    def _may_name_a_job(self, call: Call, word: str) -> bool:
        """For an agent with jobs of its own to end, a mistyped name must not pass for a result."""
        return self._jobs.is_known(word) or (tidy(word) == word and self._jobs.has_open(call.caller.id))

    async def _find(self, call: Call, wanted: str) -> Job:
        await self._remote.sync()
        return self._listing.find_job(call.caller, wanted)


def _as_parent(call: Call, job: Job) -> Job:
    if call.caller.is_person or call.caller.id == job.parent.id:
        return job
    raise LongwireError("not_allowed", "Only a person, or the agent that delegated a job, may do that.")
