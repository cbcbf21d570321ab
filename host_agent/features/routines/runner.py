"""Running one of this host's routines. A run is recorded before it begins, so no crash repeats one."""

from host_agent.access.party import LONGWIRE, Party
from host_agent.agents.registry import Registry
from host_agent.base.clock import now
from host_agent.features.routines.launcher import CommandLaunch, CommandLauncher
from host_agent.features.routines.records import Command, Routine, Run
from host_agent.features.routines.schedule import Schedule
from host_agent.features.routines.store import RoutineStore
from host_agent.mail.ledger import Ledger
from host_agent.mail.sending.mailer import Mailer
from host_agent.store.database import Database
from shared.errors import LongwireError
from shared.names import new_id
from shared.status import UNDER_WAY, MessageKind


class RoutineRunner:
    def __init__(
        self,
        routines: RoutineStore,
        launcher: CommandLauncher,
        registry: Registry,
        mailer: Mailer,
        ledger: Ledger,
        database: Database,
    ) -> None:
        self._routines = routines
        self._launcher = launcher
        self._registry = registry
        self._mailer = mailer
        self._ledger = ledger
        self._transaction = database.transaction

    async def run(self, routine: Routine, steps: int) -> None:
        """Run it on request. `steps` counts for the loop guard, as a message's does."""
        if launch := self._begin(routine, routine.due_at, steps=steps, is_scheduled=False):
            await self._launcher.until_started(launch)

    def run_on_schedule(self, routine: Routine, schedule: Schedule) -> None:
        """Nobody waits for this run, so a failure is recorded and announced. On a full disk it stays due."""
        due_at = None
        with self._transaction():
            try:
                due_at = schedule.next_after(now())  # from now, so all that a sleep missed is one run
                if self._is_running(routine):
                    self._routines.rows.update(routine.id, due_at=due_at, skipped=routine.skipped + 1)
                else:
                    self._begin(routine, due_at, steps=0, is_scheduled=True)
            except LongwireError as error:
                if self._routines.rows.get(routine.id) == routine:  # or else it has just been paused
                    self._routines.add_run(
                        routine, Run(new_id(), now(), "failed", error.message[:500]), due_at
                    )
                self._routines.announce_failure(routine, error)

    def _begin(
        self, routine: Routine, due_at: int | None, *, steps: int, is_scheduled: bool
    ) -> CommandLaunch | None:
        """`due_at` is when the routine is due after this run."""
        self._routines.check_approved(routine)
        if self._is_running(routine):
            raise LongwireError(
                "already_running",
                f"The last run of {routine.name} is not over. See `longwire routine list {routine.name}`.",
            )
        if isinstance(routine.action, Command):
            return self._launcher.queue(routine, routine.action, due_at, is_scheduled=is_scheduled)
        agent = Party.of(self._registry[routine.action.agent])
        body = f"The approved routine {routine.name} says:\n{routine.action.text}"
        with self._transaction():
            message = self._mailer.send(LONGWIRE, agent, MessageKind.NOTICE, body.encode(), steps=steps)
            self._routines.add_run(routine, Run(message.id, now(), "sent"), due_at)
        return None

    def _is_running(self, routine: Routine) -> bool:
        message = self._ledger.get(routine.runs[-1].id) if routine.runs else None
        return message.status in UNDER_WAY if message else self._launcher.is_running(routine)
