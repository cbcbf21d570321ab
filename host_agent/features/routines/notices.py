"""Telling an agent of this host what a person decided about the routine that it proposed."""

from contextlib import suppress

from host_agent.access.party import LONGWIRE, Party
from host_agent.agents.registry import Registry
from host_agent.features.routines.records import Routine
from host_agent.link.account import HERE
from host_agent.link.tables import Table
from host_agent.mail.sending.mailer import Mailer
from shared.errors import LongwireError
from shared.status import MessageKind

_DECISIONS = {("proposed", "approved"), ("proposed", "declined"), ("declined", "approved")}


class RoutineNotices:
    """Only a change that this host sees is told, so a restart repeats none."""

    def __init__(self, routines: Table[Routine], registry: Registry, mailer: Mailer) -> None:
        self._routines = routines
        self._registry = registry
        self._mailer = mailer
        self._states = {routine.id: routine.state for routine in routines}
        routines.listen(self._changed)

    def _changed(self, id: str) -> None:
        before = self._states.pop(id, None)
        if routine := next((routine for routine in self._routines if routine.id == id), None):
            self._states[id] = routine.state
            if (before, routine.state) in _DECISIONS and routine.proposer_host == HERE:
                self._tell(routine)

    def _tell(self, routine: Routine) -> None:
        if card := self._registry.get(routine.proposer.id):
            with suppress(LongwireError):  # it is stopped, or has no inbox; `routine list` still says
                self._mailer.send(LONGWIRE, Party.of(card), MessageKind.NOTICE, _text(routine).encode())


def _text(routine: Routine) -> str:
    if routine.state == "declined":
        outcome = "It won't run."
    elif routine.schedule:
        outcome = "It now runs on its schedule."
    else:
        outcome = f"To run it, use `longwire routine run {routine.name} --task {routine.task}`."
    return f"The routine {routine.name}, which you proposed, has been {routine.state}. {outcome}"
