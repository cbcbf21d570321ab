"""Showing and ending jobs."""

from host_agent.features.jobs.child_side import ChildSide
from host_agent.features.jobs.commands import JobDone, JobFail, JobList, JobShow
from host_agent.features.jobs.directory import JobDirectory
from host_agent.features.jobs.parent_side import ParentSide
from host_agent.features.jobs.records import Job
from host_agent.features.jobs.results import JobView
from host_agent.features.jobs.states import OwnStep
from host_agent.features.jobs.store import WorkStore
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
        works: WorkStore,
        parent_side: ParentSide,
        child_side: ChildSide,
        views: JobViews,
        remote: Remote,
    ) -> None:
        self._jobs = jobs
        self._works = works
        self._parent_side = parent_side
        self._child_side = child_side
        self._views = views
        self._remote = remote

    async def job_list(self, call: Call, args: JobList) -> Answer[list[JobView]]:
        await self._remote.sync()
        jobs = map(self._views.view, self._views.visible_to(call.caller))
        return Answer([job for job in jobs if job["result"] is None or not args.open])

    async def job_show(self, call: Call, args: JobShow) -> Answer[JobView]:
        job = await self._find(call, args.job)
        view = self._views.view(job)
        if view["result_is_cut"] and job.child_host != HERE:
            return await self._remote.forward(call, job.child_host, JobShow(job=job.id))
        if view["result_is_cut"] and (whole := self._works.whole_result(job.id)):
            view["result"], view["result_is_cut"] = whole, False
        return Answer(view)

    async def end(self, call: Call, args: JobDone | JobFail) -> Answer[JobView]:
        """A child ends its own job, and a parent or a person any that they name."""
        wanted, text, is_done = args.job, args.text, isinstance(args, JobDone)
        own = self._jobs.open_work_of(call.caller.id)
        if own and wanted is not None and text is None and not self._may_name_a_job(call, wanted):
            wanted, text = None, wanted  # its one argument was the text
        if own and (wanted is None or own.id.startswith(wanted)):
            self._child_side.declare(own, text or "", is_done=is_done)
            hint = "The job ends with your turn." if is_done else "Now end your turn."
            return Answer(self._views.view(await self._find(call, own.id)), hint=hint)
        if wanted is None:
            raise LongwireError(
                "unknown_job", "You have no open job of your own. Name one from `longwire job list`."
            )
        job = as_parent(call, await self._find(call, wanted))
        if job.host != HERE:
            return await self._remote.forward(call, job.host, type(args)(job=job.id, text=text))
        if not job.status.is_open:
            raise LongwireError("too_late", f"That job has already ended as {job.status}.")
        by = call.caller.description if call.caller.is_person else "you"
        what = OwnStep.ACCEPTED if is_done else OwnStep.GIVEN_UP
        job = self._parent_side.call_off(job.id, what, text or f"It was ended by {by}.")
        return Answer(self._views.view(job))

    def _may_name_a_job(self, call: Call, word: str) -> bool:
        """For an agent with jobs of its own to end, a mistyped name must not pass for a result."""
        return self._jobs.is_known(word) or (tidy(word) == word and self._jobs.has_open(call.caller.id))

    async def _find(self, call: Call, wanted: str) -> Job:
        await self._remote.sync()
        return self._views.find(call.caller, wanted)


def as_parent(call: Call, job: Job) -> Job:
    if call.caller.is_person or call.caller.id == job.parent.id:
        return job
    raise LongwireError("not_allowed", "Only a person, or the agent that delegated a job, may do that.")
