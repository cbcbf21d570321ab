"""The commands about routines."""

from host_agent.cli_support import output
from host_agent.cli_support.calling import call
from host_agent.cli_support.output import Json, label
from host_agent.cli_support.parsing import Invocation


def run_routine_propose(invocation: Invocation) -> int:
    return call(invocation, lambda routine: routine["text"])


def run_routine_list(invocation: Invocation) -> int:
    def render(routines: list[Json]) -> str:
        if invocation.args["name"]:
            return _in_full(routines[0])
        task = ["task"] if invocation.args["all"] else []
        rows = [
            [
                *(routine[key] for key in (*task, "name", "type", "host", "state", "cron", "due_at")),
                routine["runs"] and _outcome(routine["runs"][-1]),
            ]
            for routine in routines
        ]
        header = f"{'TASK ' if task else ''}ROUTINE TYPE HOST STATE SCHEDULE NEXT LAST-RUN"
        return output.table(header, rows, empty="There are no routines.", spare="TYPE SCHEDULE HOST")

    return call(invocation, render)


def run_routine_approve(invocation: Invocation) -> int:
    def render(routine: Json) -> str:
        due = f" It is next due at {routine['due_at']}." if routine["due_at"] else ""
        return f"Approved {routine['name']}.{due}"

    return call(invocation, render)


def run_routine_decline(invocation: Invocation) -> int:
    return call(invocation, lambda routine: f"Declined {routine['name']}.")


def run_routine_pause(invocation: Invocation) -> int:
    return call(invocation, lambda routine: f"{routine['name']} won't run until it is approved again.")


def run_routine_run(invocation: Invocation) -> int:
    return call(invocation, lambda routine: _outcome(routine["runs"][-1]))


def run_routine_delete(invocation: Invocation) -> int:
    return call(invocation, lambda routine: f"Deleted the routine {routine['name']}.")


def _in_full(routine: Json) -> str:
    facts = {
        "state": routine["state"],
        "digest": routine["digest"],
        "proposed by": label(routine["proposed_by"]),
        "next": routine["due_at"],
        "skipped": routine["skipped"],
    }
    runs = (f"{run['at']}  {_outcome(run)}" for run in routine["runs"])
    return "\n".join([routine["text"], output.fields(facts), *runs])


def _outcome(run: Json) -> str:
    if run["terminal"]:
        status = "" if run["exit_code"] is None else f" with {run['exit_code']}"
        return f"{run['state']}{status}: `longwire read {run['terminal']}`"
    detail = run["trouble"] or (run["message"] and f"message {run['message'][:8]}")
    return f"{run['state']}: {detail}" if detail else str(run["state"])
