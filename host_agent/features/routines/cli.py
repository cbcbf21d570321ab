"""The commands about routines."""

from __future__ import annotations

from host_agent.cli_support import output
from host_agent.cli_support.calling import call
from host_agent.cli_support.output import label
from host_agent.cli_support.parsing import Invocation
from host_agent.cli_support.runners import runs, shows
from host_agent.features.routines.commands import (
    RoutineApprove,
    RoutineDecline,
    RoutineDelete,
    RoutineList,
    RoutinePause,
    RoutinePropose,
    RoutineRun,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from host_agent.features.routines.results import RoutineView, RunView


def _list(invocation: Invocation[RoutineList]) -> int:
    def render(routines: list[RoutineView]) -> str:
        if invocation.args.name:
            return _in_full(routines[0])
        rows = [
            [
                *[routine["task"]] * invocation.args.all,
                *(routine["name"], routine["type"], routine["host"], routine["state"]),
                *(routine["cron"], routine["due_at"], routine["runs"] and _outcome(routine["runs"][-1])),
            ]
            for routine in routines
        ]
        header = f"{'TASK ' * invocation.args.all}ROUTINE TYPE HOST STATE SCHEDULE NEXT LAST-RUN"
        return output.table(header, rows, empty="There are no routines.", spare="TYPE SCHEDULE HOST")

    return call(invocation, render)


def _approved(routine: RoutineView) -> str:
    due = f" It is next due at {routine['due_at']}." if routine["due_at"] else ""
    return f"Approved {routine['name']}.{due}"


def _in_full(routine: RoutineView) -> str:
    facts = {
        "state": routine["state"],
        "digest": routine["digest"],
        "proposed by": label(routine["proposed_by"]),
        "next": routine["due_at"],
        "skipped": routine["skipped"],
    }
    runs = (f"{run['time']}  {_outcome(run)}" for run in routine["runs"])
    return "\n".join([routine["text"], output.fields(facts), *runs])


def _outcome(run: RunView) -> str:
    if run["terminal"]:
        status = "" if run["exit_code"] is None else f" with {run['exit_code']}"
        return f"{run['state']}{status}: `longwire read {run['terminal']}`"
    detail = run["trouble"] or (run["message"] and f"message {run['message'][:8]}")
    return f"{run['state']}: {detail}" if detail else run["state"]


RUNNERS = (
    shows(RoutinePropose, lambda routine: routine["text"]),
    runs(RoutineList, _list),
    shows(RoutineApprove, _approved),
    shows(RoutineDecline, lambda routine: f"Declined {routine['name']}."),
    shows(RoutinePause, lambda routine: f"{routine['name']} won't run until it is approved again."),
    shows(RoutineRun, lambda routine: _outcome(routine["runs"][-1])),
    shows(RoutineDelete, lambda routine: f"Deleted the routine {routine['name']}."),
)
