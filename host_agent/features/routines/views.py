"""A routine as JSON, and as the text that a person approves."""

from contextlib import suppress

from host_agent.access.party import Party
from host_agent.agents.directory import Directory
from host_agent.base.clock import now, rfc3339
from host_agent.features.routines.records import Command, Prompt, Routine, Run, spelled_out
from host_agent.features.routines.results import RoutineFields, RoutineView, RunState, RunView
from host_agent.link.account import Account
from host_agent.operations.views import Views
from shared.errors import LongwireError
from shared.status import AgentStatus

_UPCOMING = 3


class RoutineViews:
    def __init__(self, directory: Directory, account: Account, views: Views) -> None:
        self._directory = directory
        self._account = account
        self._views = views

    def routine(self, routine: Routine) -> RoutineView:
        action, schedule = routine.action, routine.schedule
        fields: RoutineFields = {
            "id": routine.id,
            "name": routine.name,
            "task": routine.task,
            "host": self._account.name_of(routine.host),
            "state": routine.state,
            "digest": routine.digest,
            "text": self.content(routine),
            "shown": "\n".join(_lines(action)),
            "cron": schedule.cron if schedule else None,
            "zone": schedule.zone if schedule else None,
            "when": schedule.in_words() if schedule else None,
            "upcoming": [rfc3339(moment) for moment in _upcoming(routine)],
            "due_at": rfc3339(routine.due_at) if routine.due_at else None,
            "proposed_by": self._views.party(Party.at(routine.proposer_host, routine.proposer)),
            "proposed_at": rfc3339(routine.proposed_at),
            "runs": [self._run(routine.host, run) for run in routine.runs],
            "skipped": routine.skipped,
        }
        if isinstance(action, Prompt):
            return {**fields, "type": "prompt", "prompt": action.text, "agent": action.agent}
        command, cwd = list(action.words), action.cwd
        return {**fields, "type": "command", "command": command, "cwd": cwd, "shown_cwd": spelled_out(cwd)}

    def content(self, routine: Routine) -> str:
        action, schedule, host = routine.action, routine.schedule, self._account.name_of(routine.host)
        when = "whenever a person or an agent asks"
        if schedule:
            words = schedule.in_words()
            when = (
                f"{words[:1].lower()}{words[1:]} ({spelled_out(schedule.cron)}, {spelled_out(schedule.zone)})"
            )
        if isinstance(action, Command):
            what = f"runs this on {host} in {spelled_out(action.cwd)}, as you and with no sandbox"
        else:
            card = self._directory.get(routine.host, action.agent)
            what = f"sends this to {card.label if card else action.agent[:8]} on {host}"
        return "\n".join(
            [f"The routine {routine.name} {what}, {when}:", *(f"  | {line}" for line in _lines(action))]
        )

    def _run(self, host: str, run: Run) -> RunView:
        terminal = self._directory.get(host, run.id)
        state: RunState = run.state
        if terminal:
            state = "exited" if terminal.status is AgentStatus.EXITED else "running"
        return {
            "id": run.id,
            "time": rfc3339(run.time),
            "state": state,
            "terminal": self._account.qualify(terminal.label, host) if terminal else None,
            "exit_code": terminal.exit_code if terminal else None,
            "message": run.id if run.state == "sent" else None,
            "trouble": run.error,
        }


def _lines(action: Command | Prompt) -> list[str]:
    if isinstance(action, Command):
        return [" ".join(map(spelled_out, action.words))]
    return [line if line.isprintable() else spelled_out(line) for line in action.text.split("\n")]


def _upcoming(routine: Routine) -> list[int]:
    """Its next times, as they would be if it were approved."""
    with suppress(LongwireError):  # this host may not know another's time zone
        if routine.schedule:
            return routine.schedule.upcoming(now(), _UPCOMING)
    return []
