"""The commands of teamwork."""

from host_agent.base.text import one_line
from host_agent.cli import inputs, output
from host_agent.cli.agents import listing
from host_agent.cli.calling import call
from host_agent.cli.output import Json, label
from host_agent.cli.parsing import Invocation
from shared import limits

_MERGE_LISTS = {
    "commits": "Commits",
    "files": "Files",
    "leftovers": "Left uncommitted by the child, and now committed",
    "hook_files": "Your git hooks run these from now on, so read the changes",
    "left_behind": "Ignored or excluded, so not merged, and lost if the worktree is removed",
}
_SHOWN = 40  # lines of each
_RECAP = {"needs_you": "Needs you", "failed": "Failed", "finished": "Finished", "unreachable": "Out of reach"}


def run_delegate(invocation: Invocation) -> int:
    if (path := invocation.args["batch"]) is None:
        return call(invocation, _job_line)
    invocation.args["batch"] = inputs.text_of(path, "invalid_batch", limits.MAX_BODY)
    return call(invocation, lambda jobs: "\n".join(map(_job_line, jobs)))


def run_guide(invocation: Invocation) -> int:
    return call(
        invocation,
        lambda guide: "\n".join(f"[{part['source']}]\n{part['text']}" for part in guide["sections"]),
    )


def run_job_list(invocation: Invocation) -> int:
    return call(invocation, _jobs)


def run_job_show(invocation: Invocation) -> int:
    return call(invocation, _job_details)


def run_job_done(invocation: Invocation) -> int:
    return call(invocation, _job_line)


run_job_fail = run_job_done


def run_job_merge(invocation: Invocation) -> int:
    return call(invocation, _merge)


def run_task_create(invocation: Invocation) -> int:
    return call(
        invocation, lambda task: f"Made the Task {task['name']} in the workspace {task['workspace']}."
    )


def run_task_list(invocation: Invocation) -> int:
    def render(tasks: list[Json]) -> str:
        rows = [[each["name"], each["workspace"], str(each["agent_count"]), _sharing(each)] for each in tasks]
        return output.table("TASK WORKSPACE AGENTS SHARED", rows)

    return call(invocation, render)


def run_task_show(invocation: Invocation) -> int:
    def render(task: Json) -> str:
        title = f"Task {task['name']}, in the workspace {task['workspace']}"
        parts = [title, listing(task["agents"], as_tree=True), _jobs(task["jobs"])]
        if task["shares"]:
            parts.append(f"Shared, and you are its {task['role']}.\n{_shares(task['shares'])}")
        return "\n\n".join(parts)

    return call(invocation, render)


def run_task_share(invocation: Invocation) -> int:
    return call(invocation, lambda share: share["token"])


def run_task_join(invocation: Invocation) -> int:
    args = invocation.args
    args["token"] = inputs.token(args["token"])
    if args["preview"]:
        return call(invocation, lambda offer: f"{offer['user']}'s Task {offer['task']}, as {offer['role']}.")
    return call(invocation, lambda task: f"You are in the Task {task['name']}, as {task['role']}.")


def run_task_unshare(invocation: Invocation) -> int:
    return call(invocation, lambda answer: _shares(answer["ended"]))


def run_role_claim(invocation: Invocation) -> int:
    return call(invocation, lambda role: f"You hold the role {role['role']} in {role['task']}.")


def run_role_release(invocation: Invocation) -> int:
    return call(invocation, lambda role: f"The role {role['role']} in {role['task']} is free.")


def run_role_list(invocation: Invocation) -> int:
    def render(roles: list[Json]) -> str:
        rows = [[each["role"], each["task"], label(each["holder"])] for each in roles]
        return output.table("ROLE TASK HOLDER", rows, empty="No role is held.")

    return call(invocation, render)


def run_release(invocation: Invocation) -> int:
    return call(invocation, lambda answer: f"Messages released: {len(answer['released'])}.")


def run_allow(invocation: Invocation) -> int:
    def render(pair: Json) -> str:
        sender, receiver = label(pair["from"]), label(pair["to"])
        if pair["allowed"] and invocation.args["undo"]:
            return f"{sender} may still message {receiver}: that needs nobody's leave."
        return f"{sender} may {'now' if pair['allowed'] else 'no longer'} message {receiver}."

    return call(invocation, render)


def run_recap(invocation: Invocation) -> int:
    def render(recap: Json) -> str:
        sections = [
            "\n".join([title, *(f"  {item['text']}" for item in recap[name])])
            for name, title in _RECAP.items()
            if recap[name]
        ]
        return "\n\n".join(sections) or f"Nothing to report since {output.moment(recap['since'])}."

    return call(invocation, render)


def _sharing(task: Json) -> str:
    return ", ".join(
        f"{share['user'] or 'an unused token'} ({share['role']}{', end pending' * share['pending']})"
        for share in task["shares"]
    )


def _shares(shares: list[Json]) -> str:
    rows = [
        [
            each["id"][:8],
            each["user"],
            (each["account"] or "")[:8],
            each["role"],
            "end pending" if each["pending"] else each["state"],
            each["expires_at"],
        ]
        for each in shares
    ]
    return output.table("SHARE WITH ACCOUNT ROLE STATE EXPIRES", rows)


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


def _jobs(jobs: list[Json]) -> str:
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
