"""The commands about jobs."""

from host_agent.base.text import one_line
from host_agent.cli_support import output
from host_agent.cli_support.calling import call
from host_agent.cli_support.output import Json, label
from host_agent.cli_support.parsing import Invocation
from host_agent.cli_support.runners import runs, shows
from host_agent.features.jobs.commands import (
    DelegateJob,
    JobDone,
    JobFail,
    JobList,
    JobMerge,
    JobShow,
    ReadGuide,
)
from shared import limits

_MERGE_LISTS = {
    "commits": "Commits",
    "files": "Files",
    "leftovers": "Left uncommitted by the child, and now committed",
    "hook_files": "Your git hooks run these from now on, so read the changes",
    "left_behind": "Ignored or excluded, so not merged, and lost if the worktree is removed",
}
_SHOWN = 40  # lines of each


def run_delegate(invocation: Invocation[DelegateJob]) -> int:
    if (path := invocation.args.batch) is None:
        return call(invocation, _job_line)
    invocation.args.batch = invocation.inputs.text_of(path, "invalid_batch", limits.MAX_BODY)
    return call(invocation, lambda jobs: "\n".join(map(_job_line, jobs)))


def _status(job: Json) -> str:
    note = job["waiting_for"] or ("merged" if job["merged"] else job["conflicts"] and "conflict")
    return f"{job['status']} ({note})" if note else str(job["status"])


def _merge(job: Json) -> str:
    if not (merge := job.get("merge")):  # an older host made it
        return f"Merged {job['branch']}."
    totals = {"commits": merge["commit_count"], "files": merge["file_count"]}
    counts = ", ".join(f"{count} {name[:-1] if count == 1 else name}" for name, count in totals.items())
    if merge["commits"]:
        lines = [f"Merged {job['branch']} into {merge['into']}: {counts}."]
    else:
        lines = [f"{merge['into']} already has all of {job['branch']}."]
    for name, title in _MERGE_LISTS.items():
        if entries := merge[name]:
            lines += [f"{title}:", *(f"  {one_line(entry)}" for entry in entries[:_SHOWN])]
        if (more := totals.get(name, len(entries)) - _SHOWN) > 0:
            lines.append(f"  and {more} more")
    return "\n".join(lines)


def _job_line(job: Json) -> str:
    branch = f", on {job['branch']}" if job["branch"] else ""
    return f"job {job['id'][:8]} of {label(job['child'])}{branch}: {job['status']}"


def job_table(jobs: list[Json]) -> str:
    rows = [
        [
            job["id"][:8],
            label(job["parent"]),
            label(job["child"]),
            _status(job),
            job["branch"],
            job["title"][:50],
        ]
        for job in jobs
    ]
    return output.table("JOB PARENT CHILD STATUS BRANCH BRIEF", rows, empty="No jobs.", spare="BRANCH PARENT")


def _job_details(job: Json) -> str:
    details = output.fields(
        {
            "id": job["id"],
            "brief": job["title"],
            "status": _status(job),
            "setback": job.get("setback"),
            "parent": label(job["parent"]),
            "child": label(job["child"]),
            "branch": job["branch"],
            "target": job.get("target"),
            "worktree": job["worktree"],
            "conflicts": ", ".join(job["conflicts"]),
        }
    )
    return "\n".join([details, *(f"| {line}" for line in (job["result"] or "").splitlines())])


RUNNERS = (
    runs(DelegateJob, run_delegate),
    shows(
        ReadGuide,
        lambda guide: "\n".join(f"[{part['source']}]\n{part['text']}" for part in guide["sections"]),
    ),
    shows(JobList, job_table),
    shows(JobShow, _job_details),
    shows(JobDone, _job_line),
    shows(JobFail, _job_line),
    shows(JobMerge, _merge),
)
