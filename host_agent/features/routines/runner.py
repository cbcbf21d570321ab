"""Running this host's routines. A run is recorded before it begins, so no crash repeats one."""

from contextlib import suppress

from msgspec.structs import replace

from host_agent.access.admission import Admission
from host_agent.access.party import LONGWIRE, THE_PERSON, Party
from host_agent.access.reach import Reach
from host_agent.agents.card import Order
from host_agent.agents.environment import login_environment
from host_agent.agents.lifecycle import Lifecycle
from host_agent.agents.registry import Registry
from host_agent.base.clock import Alarm, now
from host_agent.features.routines.records import Command, Prompt, Routine, Run
from host_agent.features.routines.store import RoutineStore
from host_agent.kind_support.kind import SHELL
from host_agent.link.parts import LinkParts
from host_agent.mail.parts import MailParts
from host_agent.store.database import StorageFailed
from shared import limits
from shared.errors import LongwireError, ReportedError
from shared.names import new_id
from shared.status import UNDER_WAY, AgentStatus, MessageKind

# As in cron, a clock that steps back by more than this was wrong. After a smaller step, nothing runs twice.
_CLOCK_CORRECTION = 3 * limits.HOUR


class RoutineRunner:
    def __init__(
        self,
        routines: RoutineStore,
        registry: Registry,
        lifecycle: Lifecycle,
        mail: MailParts,
        admission: Admission,
        reach: Reach,
        network: LinkParts,
    ) -> None:
        self._routines = routines
        self._rows = routines.rows
        self._registry = registry
        self._lifecycle = lifecycle
        self._mail = mail
        self._admission = admission
        self._reach = reach
        self._account = network.account
        self._events = network.events
        self._copies = network.link.clone_guard
        self._transaction = network.database.transaction
        self._launching: set[str] = set()
        self._alarm = Alarm()
        routines.rows.listen(lambda _: self._alarm.set())

    async def keep_schedules(self) -> None:
        self._routines.pause_restored()
        while True:
            if any(row.due_at and row.due_at <= now() for row in self._rows.own()):
                await self._copies.confirm()  # another copy of this host may have run it
            for id in [routine.id for routine in self._rows.own()]:
                self._settle_cut_launch(id)
                self._follow_corrected_clock(id)
                await self._run_if_due(id)
            self._alarm.set(min((row.due_at for row in self._rows.own() if row.due_at), default=None))
            await self._alarm.wait()

    async def run(self, routine: Routine, due_at: int | None, steps: int = 0) -> None:
        """`due_at` is when it is due after this. `steps` counts for the loop guard, as a message's does."""
        self._check_approved(routine)
        if self._is_running(routine):
            raise LongwireError(
                "already_running",
                f"The last run of {routine.name} is not over. See `longwire routine list {routine.name}`.",
            )
        if isinstance(routine.action, Prompt):
            self._prompt(routine, routine.action, due_at, steps)
        else:
            await self._launch(routine, routine.action, due_at)
        for run in routine.runs[: 1 - limits.KEPT_RUNS]:
            if self._registry.get(run.id) and not self._goes_on(run):
                await self._lifecycle.tidy_away(run.id)

    def _follow_corrected_clock(self, id: str) -> None:
        """A clock that was years ahead for a moment would otherwise put off the next run as long."""
        routine, horizon = self._rows.get(id), now() + _CLOCK_CORRECTION
        if routine and routine.schedule and routine.due_at and routine.due_at > horizon:
            with suppress(LongwireError):  # that is reported when it is due
                if routine.due_at > routine.schedule.next_after(horizon):
                    self._rows.update(id, due_at=routine.schedule.next_after(now()))

    async def _run_if_due(self, id: str) -> None:
        routine = self._rows.get(id)
        if not (routine and routine.schedule and routine.due_at and routine.due_at <= now()):
            return
        due_at = None
        try:
            due_at = routine.schedule.next_after(now())  # from now, so all that a sleep missed is one run
            if self._is_running(routine):
                self._rows.update(id, due_at=due_at, skipped=routine.skipped + 1)
            else:
                await self.run(routine, due_at)
        except ReportedError as error:
            if self._rows.get(id) == routine:
                self._record(routine, Run(new_id(), now(), "failed", error.message[:500]), due_at)
            self._events.announce("routine_failed", f"The routine {routine.name} didn't run. {error.message}")

    def _check_approved(self, routine: Routine) -> None:
        host = routine.approver_host
        if routine.state != "approved":
            why = f"is {routine.state}"
        elif self._account.is_revoked(host) or not self._reach.lets(host, "control"):
            why = f"was approved on {self._account.name_of(host)}, which may no longer control this host"
            self._routines.pause(routine)
        else:
            return
        raise LongwireError(
            "not_approved",
            f"{routine.name} {why}. A person lets it run with `longwire routine approve {routine.name}`.",
        )

    def _prompt(self, routine: Routine, prompt: Prompt, due_at: int | None, steps: int) -> None:
        agent = Party.of(self._registry[prompt.agent])
        body = f"The approved routine {routine.name} says:\n{prompt.text}"
        with self._transaction():
            message = self._mail.mailer.send(LONGWIRE, agent, MessageKind.NOTICE, body.encode(), steps=steps)
            self._record(routine, Run(message.id, now(), "sent"), due_at)

    async def _launch(self, routine: Routine, command: Command, due_at: int | None) -> None:
        run = Run(new_id(), now(), "starting")
        name = f"{routine.name[:25]}-{run.id[:6]}"
        order = Order(kind=SHELL, name=name, task=routine.task, args=list(command.words))
        self._record(routine, run, due_at)
        self._launching.add(run.id)
        try:
            env = await login_environment()
            if (latest := self._rows.get(routine.id)) is None or latest.approved != routine.digest:
                raise LongwireError("not_approved", f"{routine.name} lost its approval as it was starting.")
            standing = self._admission.admit(THE_PERSON, order, command.cwd)
            await self._lifecycle.start(
                order, command.cwd, standing, creator=THE_PERSON.address, env=env, id=run.id
            )
            self._amend(routine.id, replace(run, state="started"))
        except ReportedError as error:
            with suppress(StorageFailed):  # it may be the disk that failed
                self._amend(routine.id, replace(run, state="failed", error=error.message[:500]))
            raise
        finally:
            self._launching.discard(run.id)

    def _settle_cut_launch(self, id: str) -> None:
        routine = self._rows.get(id)
        for run in routine.runs if routine else ():
            if run.state == "starting" and run.id not in self._launching:
                has_terminal = self._registry.get(run.id)
                self._amend(id, replace(run, state="started" if has_terminal else "interrupted"))

    def _is_running(self, routine: Routine) -> bool:
        return any(map(self._goes_on, routine.runs[-1:]))

    def _goes_on(self, run: Run) -> bool:
        if message := self._mail.ledger.get(run.id):
            return message.status in UNDER_WAY
        terminal = self._registry.get(run.id)
        return run.id in self._launching or bool(terminal and terminal.status is not AgentStatus.EXITED)

    def _record(self, routine: Routine, run: Run, due_at: int | None) -> None:
        self._rows.update(
            routine.id, runs=(*routine.runs, run)[-limits.KEPT_RUNS :], due_at=due_at, skipped=0
        )

    def _amend(self, id: str, run: Run) -> None:
        if routine := self._rows.get(id):
            self._rows.update(id, runs=tuple(run if each.id == run.id else each for each in routine.runs))
