"""Showing and ending jobs."""

from host_agent.features.jobs.child_side import ChildSide
from host_agent.features.jobs.directory import JobDirectory
from host_agent.features.jobs.parent_side import ParentSide
from host_agent.features.jobs.records import Job, JobStatus
from host_agent.features.jobs.views import JobViews
from host_agent.link.account import HERE
from host_agent.operations.call import Answer, Call
from host_agent.operations.remote import Remote
from shared.errors import LongwireError
from shared.names import tidy


class JobOperations:
    def __init__(
        self,
        jobs: JobDirectory,
        parent_side: ParentSide,
        child_side: ChildSide,
        job_views: JobViews,
        remote: Remote,
    ) -> None:
        self._jobs = jobs
        self._parent_side = parent_side
        self._child_side = child_side
        self._job_views = job_views
        self._remote = remote

    async def job_list(self, call: Call, open: bool) -> Answer:
        await self._remote.sync()
        jobs = map(self._job_views.view, self._job_views.visible_to(call.caller))
        return Answer([job for job in jobs if job["result"] is None or not open])

    async def job_show(self, call: Call, job: str) -> Answer:
        found = await self._find(call, job)
        view = self._job_views.view(found)
        if view["result_is_cut"] and found.child_host != HERE:
            return await self._remote.run(call, found.child_host, "job_show", {"job": found.id})
        if view["result_is_cut"] and (whole := self._child_side.whole_result(found.id)):
            view |= {"result": whole, "result_is_cut": False}
        return Answer(view)

    async def job_done(self, call: Call, job: str | None, text: str | None) -> Answer:
        return await self._end(call, job, text, JobStatus.DONE)

    async def job_fail(self, call: Call, job: str | None, text: str | None) -> Answer:
        return await self._end(call, job, text, JobStatus.FAILED)

    async def _end(self, call: Call, job: str | None, text: str | None, status: JobStatus) -> Answer:
        own = self._child_side.open_work_of(call.caller.id)
        if own and job is not None and text is None and not self._may_name_a_job(call, job):
            job, text = None, job  # its one argument was the text
        if own and (job is None or own.id.startswith(job)):
            self._child_side.declare(own, status, text or "")
            hint = "Now end your turn." if status is JobStatus.FAILED else "The job ends with your turn."
            return Answer(self._job_views.view(await self._find(call, own.id)), hint=hint)
        if job is None:
            raise LongwireError(
                "unknown_job", "You have no open job of your own. Name one from `longwire job list`."
            )
        found = as_parent(call, await self._find(call, job))
        if found.host != HERE:
            operation = "job_done" if status is JobStatus.DONE else "job_fail"
            return await self._remote.run(call, found.host, operation, {"job": found.id, "text": text})
        if not found.status.is_open:
            raise LongwireError("too_late", f"That job has already ended as {found.status}.")
        by = call.caller.description if call.caller.is_person else "you"
        return Answer(
            self._job_views.view(
                self._parent_side.call_off(found.id, status, text or f"It was ended by {by}.")
            )
        )

    def _may_name_a_job(self, call: Call, word: str) -> bool:
        """For an agent with jobs of its own to end, a mistyped name must not pass for a result."""
        return self._jobs.is_known(word) or (tidy(word) == word and self._jobs.has_open(call.caller.id))

    async def _find(self, call: Call, wanted: str) -> Job:
        await self._remote.sync()
        return self._job_views.find(call.caller, wanted)


def as_parent(call: Call, job: Job) -> Job:
    if call.caller.is_person or call.caller.id == job.parent.id:
        return job
    raise LongwireError("not_allowed", "Only a person, or the agent that delegated a job, may do that.")
