"""The child's side of delegation: deciding when a job is really over, and what its result is."""

import asyncio
from contextlib import suppress
from functools import partial
from itertools import takewhile

from host_agent.access.party import LONGWIRE, Party
from host_agent.agents import gate
from host_agent.agents.card import BUSY, EXTERNAL, SETTLED, Card
from host_agent.agents.parts import AgentParts
from host_agent.base.background import BackgroundTasks, within
from host_agent.base.clock import now
from host_agent.base.settings import SettingsFile
from host_agent.base.text import excerpt, harmless
from host_agent.features.jobs.background import background_work
from host_agent.features.jobs.directory import JobDirectory
from host_agent.features.jobs.records import Job, JobStatus, Work, shorten
from host_agent.features.jobs.worktrees import worktrees
from host_agent.features.jobs.worktrees.worktrees import RepositoryLocks
from host_agent.link.parts import LinkParts
from host_agent.link.tables import Table
from host_agent.mail.message import Message
from host_agent.mail.parts import MailParts
from host_agent.mail.wording import explain_failure, explain_turn
from host_agent.store.arrears import despite_full_disk
from host_agent.store.events import Event
from shared.errors import LongwireError
from shared.payloads import FailedTurn
from shared.status import FAILED, UNDER_WAY, AgentStatus, MessageKind, Status, has_reached

_STILLNESS = 0.5  # an agent may look idle for a moment between two turns
_AFTERMATH = 3.0  # and what it waited for outside itself may be about to wake it
_LOOK_AGAIN = 1.0
_QUOTED = 4096  # bytes of a message
_GO_ON = {
    "limit": b"Your usage limit should have been reset. Continue the job where you left off.",
    "passing": b"Your last turn met a fault that may have passed. Continue the job where you left off.",
}
_POLLED = ("children", "restart", "retry", "paused", "interrupted")  # no event of the child's ends these
_AFTER_A_FAILURE = {"limit": "paused", "login": "login", "passing": "retry"}


class ChildSide:
    def __init__(
        self,
        works: Table[Work],
        parents: Table[Job],
        jobs: JobDirectory,
        crew: AgentParts,
        mail: MailParts,
        network: LinkParts,
        settings: SettingsFile,
        locks: RepositoryLocks,
    ) -> None:
        self.table = works
        self._jobs = jobs
        self._crew = crew
        self._mail = mail
        self._database = network.database
        self._account = network.account
        self._events = network.events
        self._settings = settings
        self._locks = locks
        self._tasks = BackgroundTasks()
        parents.listen(self._heed_parent)

    def start(self) -> None:
        for work in self.table.own():
            self.take_on(work.id)

    async def close(self) -> None:
        await self._tasks.close()

    def take_on(self, id: str) -> None:
        """Its parent may have given up while the child was starting."""
        if work := self.table.get(id):
            self._tasks.spawn(despite_full_disk("a job", partial(self._oversee, work)), "overseeing a job")
            self._heed_parent(id)

    def open_work_of(self, agent: str) -> Work | None:
        return next((work for work in self.table.own() if work.child == agent and work.status.is_open), None)

    def declare(self, work: Work, status: JobStatus, result: str) -> None:
        """The child's own word. `done` waits for its turn and its children, but not for its processes."""
        self._record(work.id, status if status is JobStatus.FAILED else work.status, result, declared=True)

    def whole_result(self, id: str) -> str | None:
        return self._database.get(f"result:{id}", str)

    async def dismiss(self, id: str) -> None:
        """Remove every trace of a job that never got its brief."""
        if work := self.table.get(id):
            self.table.update(id, status=JobStatus.ABANDONED)
            with suppress(LongwireError):  # it may be gone already
                await self._crew.lifecycle.delete(work.child)
            if work.worktree:
                async with self._locks.of(work.worktree.repository):
                    await worktrees.remove(work.worktree)
            self.table.remove(id)

    def prune(self, before: int) -> None:
        for work in self.table.own():
            if work.created_at < before and not work.status.is_open and not self._jobs.job_of(work):
                with self._database.transaction():
                    self.table.remove(work.id)
                    self._database.forget(f"result:{work.id}")

    def _heed_parent(self, id: str) -> None:
        work = self.table.get(id)
        may_end_it = work and self._crew.permissions.lets(work.parent_host, "control")
        job = self._jobs.job_of(work) if work and may_end_it else None
        if work and job and job.status is JobStatus.ABANDONED:
            self._tasks.spawn(despite_full_disk("a job", partial(self.dismiss, id)), "dismissing a job")
        elif work and job and work.status.is_open and not job.status.is_open:
            self.table.update(id, status=job.status, waiting_for=None)

    async def _oversee(self, work: Work) -> None:
        stillness, before, since = _STILLNESS, None, now()
        has_left_work = False  # in the background, at the end of a turn
        with self._events.watch(work.id, work.child, f"{work.host}/{work.child}") as changes:
            while (current := self.table.get(work.id)) and current.status.is_open:
                card, brief = self._crew.registry.get(work.child), self._mail.ledger.get(work.id)
                waiting_for = self._waiting_for(current, card, brief)
                if waiting_for != before:
                    before, since = waiting_for, now()
                if waiting_for is None or card is None:
                    if await _is_still(changes, stillness):
                        await self._conclude(current, card, brief, has_left_work)
                    continue
                has_left_work |= waiting_for.startswith("background") and self._has_stated_work(card)
                setback = self._setback(card, waiting_for, since)
                self.table.update(
                    work.id,
                    status=JobStatus.PAUSED if waiting_for == "paused" else JobStatus.RUNNING,
                    waiting_for=waiting_for,
                    setback=setback,
                    steps=card.steps if setback else current.steps,
                    briefed=current.briefed or (brief is not None and brief.status not in UNDER_WAY),
                )
                if card.failure and waiting_for in ("paused", "retry"):
                    self._go_on_if_due(card, card.failure)
                is_outside = waiting_for.startswith(("background", "reply"))
                stillness = _AFTERMATH if is_outside or has_left_work else _STILLNESS
                await _is_still(changes, _LOOK_AGAIN if is_outside or waiting_for in _POLLED else None)

    def _waiting_for(self, work: Work, card: Card | None, brief: Message | None) -> str | None:
        if card and self._crew.lifecycle.is_changing(card.id):
            return "restart"
        if card and self._crew.supervisor.hold(card.id) is gate.UNHEARD:  # it may have work in the background
            return "restart"
        if card is None or card.status is AgentStatus.EXITED or (brief and brief.status in FAILED):
            return None
        if self._final_failure(card):
            return None
        if card.status not in SETTLED:
            return "login" if card.dialog == "login" else card.status.value
        if (brief.status in UNDER_WAY or card.turns < (brief.turn or 0)) if brief else not work.briefed:
            return "brief"
        if self._mail.ledger.has_mail(Party.of(card).address):
            return "messages"
        if card.failure:
            return _AFTER_A_FAILURE[card.failure.cause]
        if self._has_busy_children(card):
            return "children"
        if any(map(self._awaits_reply, self._mail.ledger.requests_from(Party.of(card).address))):
            return "reply"
        if work.declared:
            return None
        if command := self._background_work(card, brief.at_gate_since if brief else work.created_at):
            return f"background work ({excerpt(command)})"
        return "interrupted" if card.ending == "interrupted" else None

    def _background_work(self, card: Card, since: int) -> str | None:
        if (driver := self._crew.supervisor.running(card.id)) is None:
            return None
        if (stated := driver.state.background) is None:
            return background_work(driver.holder_pid, driver.pid, since / 1000)
        return (stated[0] or "unnamed") if stated else None

    def _final_failure(self, card: Card) -> FailedTurn | None:
        """One that ends the job, even if another message has begun a turn since."""
        if (failure := card.last_failure) is None:
            return None
        go_on = self._mail.mailer.earlier_try(LONGWIRE, _key(card, failure))
        is_spent = failure.cause == "passing" and failure.streak > len(
            self._settings.current.jobs.retry_pauses
        )
        is_hopeless = failure.cause not in _AFTER_A_FAILURE or (
            go_on and go_on.status is Status.NOT_DELIVERED
        )
        is_in_doubt = card.failure and go_on and go_on.status is Status.UNCONFIRMED
        return failure if is_spent or is_hopeless or is_in_doubt else None

    def _go_on_if_due(self, card: Card, failure: FailedTurn) -> None:
        """`agents/pause_timer.py` ends a pause, and a child that is still in one is not due."""
        rules = self._settings.current.jobs
        if failure.cause == "limit":
            is_due = rules.continue_after_limit and now() >= (failure.resets_at or 0)
        else:
            is_due = any(
                now() >= failure.at + pause for pause in rules.retry_pauses_millis[failure.streak - 1 :][:1]
            )
        if is_due and card.status in SETTLED:
            child, key = Party.of(card), _key(card, failure)
            body = _GO_ON[failure.cause] + self._dropped_messages(card)
            self._mail.mailer.send(LONGWIRE, child, MessageKind.NOTICE, body, key=key, steps=card.steps + 1)

    def _dropped_messages(self, card: Card) -> bytes:
        """Told only to continue, a model that has lost its brief would end the job without doing it."""
        if not self._crew.kinds.of(card).drops_failed_prompt:
            return b""
        ledger = self._mail.ledger
        failed = takewhile(lambda message: message.failure, ledger.latest_for(Party.of(card).address))
        return b"".join(
            f"\n\nYour conversation may have lost message {message.id}, from {message.sender.label}. "
            f"`longwire message {message.id} --body` gives all of it. It starts:\n".encode()
            + ledger.start_of_body(message.id, _QUOTED).decode(errors="ignore").encode()
            for message in reversed(list(failed))
            if message.sender != LONGWIRE
        )

    def _setback(self, card: Card, waiting_for: str, since: int) -> str | None:
        """What its parent should know. Whoever interrupts a child is given time to say what they want."""
        name, settings = f"{card.label}@{self._account.name}", self._settings.current
        why = f"{explain_turn(card.failure, name)} " if card.failure else ""
        if card.failure and self._crew.kinds.of(card).drops_failed_prompt:
            why += "It may have dropped that turn's prompt, so a message of yours should repeat it. "
        if waiting_for == "login":
            return f"It is blocked until a person logs in. {why}After that, a message makes it go on."
        if waiting_for == "paused":
            by_itself = settings.jobs.continue_after_limit
            then = "It goes on by itself" if by_itself else "A message, which may be sent now, makes it go on"
            return f"It is paused at a usage limit. {why}{then} once the limit is over."
        is_left = now() - since >= settings.stalls.show_millis and not self._crew.supervisor.is_attended(
            card.id
        )
        if waiting_for == "interrupted" and is_left:
            return "Its turn was interrupted before it had finished. A message makes it go on."
        return None

    def _has_busy_children(self, card: Card) -> bool:
        """Those with a job, and those that it has merely started."""
        children = (other for other in self._crew.directory.cards() if other.parent == card.id)
        return self._jobs.has_open(card.id) or any(
            child.status in (*BUSY, AgentStatus.STARTING) or self._mail.outcomes.has_more_coming(child)
            for child in children
            if self._mail.outcomes.is_current(child) and not self._jobs.has_ended_for(child.id)
        )

    def _awaits_reply(self, request: Message) -> bool:
        """A receiver that has ended its turn without replying isn't waited for."""
        receiver = self._mail.outcomes.receiver_of(request)
        if request.status in UNDER_WAY or receiver is None:
            return request.status in UNDER_WAY
        # An agent that Longwire doesn't run shows no turns.
        is_unseen = receiver.interface == EXTERNAL and receiver.status is not AgentStatus.EXITED
        return request.status is Status.DELIVERED and (is_unseen or receiver.turns < (request.turn or 0))

    async def _conclude(
        self, work: Work, card: Card | None, brief: Message | None, has_left_work: bool
    ) -> None:
        has_begun = work.briefed or (brief is not None and has_reached(brief.status, Status.DELIVERED))
        if card is None or card.stopped:
            status, result = JobStatus.FAILED, "It was stopped before it had finished."
        elif card.status is AgentStatus.EXITED and (card.exit_code != 0 or not has_begun):
            how = "its terminal was lost" if card.exit_code is None else f"exit status {card.exit_code}"
            status, result = JobStatus.FAILED, f"It crashed ({how}). Its screen:\n{await self._screen(card)}"
        elif card.status is AgentStatus.EXITED and self._has_busy_children(card):
            status, result = JobStatus.FAILED, "It exited before its own children had finished."
        elif card.status is AgentStatus.EXITED and has_left_work and not work.declared:
            status, result = JobStatus.FAILED, "It exited before its background work had finished."
        elif card.last_failure and (card.failure or self._final_failure(card)):
            status, result = JobStatus.FAILED, self._failure_result(work, card, card.last_failure)
        elif card.ending == "interrupted" and not work.declared:
            status, result = JobStatus.FAILED, "It exited after its turn had been interrupted."
        elif brief and not has_begun and brief.status in FAILED:
            status, result = JobStatus.FAILED, f"Its brief failed. {explain_failure(brief)}"
        elif not has_begun:
            status, result = JobStatus.FAILED, f"Its brief is {brief.status if brief else 'lost'}."
        elif not work.declared and await self._has_done_nothing(card):
            status, result = JobStatus.FAILED, "Its model ended the turn with no word and no action."
        else:
            status, result = JobStatus.DONE, self.whole_result(work.id) or await self._last_words(card)
        if self.table.get(work.id) == work:
            self._record(
                work.id, status, result, waiting_for=None, setback=None, steps=card.steps if card else 0
            )

    def _record(self, id: str, status: JobStatus, result: str, **more: object) -> None:
        text, is_cut = shorten(harmless(result))
        with self._database.transaction():
            self._database.put(f"result:{id}", result)
            self.table.update(id, status=status, result=text, is_cut=is_cut, **more)

    def _failure_result(self, work: Work, card: Card, failure: FailedTurn) -> str:
        tries = f" That was {failure.streak} turns in a row." if failure.streak > 1 else ""
        said = f"\nBefore that, it had reported:\n{said}" if (said := self.whole_result(work.id)) else ""
        return f"{explain_turn(failure, card.label)}{tries}{said}"

    def _has_stated_work(self, card: Card) -> bool:
        """Such work ends with its agent, unlike a process that a generic one has left behind."""
        driver = self._crew.supervisor.running(card.id)
        return bool(driver and driver.state.background)

    async def _has_done_nothing(self, card: Card) -> bool:
        driver = self._crew.supervisor.running(card.id)
        if driver and (ending := driver.state.ending) and not (ending.message or "").strip():
            with suppress(LongwireError):
                return all(entry.role == "user" for entry in await self._crew.files.transcript(card, 20))
        return False

    async def _last_words(self, card: Card) -> str:
        driver = self._crew.supervisor.running(card.id)
        if driver and driver.state.ending and driver.state.ending.message:
            return driver.state.ending.message
        with suppress(LongwireError):
            for entry in reversed(await self._crew.files.transcript(card, 20)):
                if entry.role == "assistant":
                    return entry.text
        return f"It left no last message. Its screen:\n{await self._screen(card)}"

    async def _screen(self, card: Card) -> str:
        async with self._crew.supervisor.terminal(card) as driver:
            return driver.text(20)


def _key(card: Card, failure: FailedTurn) -> str:
    """Of the message that tells a child to go on, so that it is sent once for each failure."""
    return f"go-on-{card.id}-{failure.turn}"


async def _is_still(changes: asyncio.Queue[Event], seconds: float | None) -> bool:
    try:
        await within(changes.get(), seconds)
    except TimeoutError:
        return True
    while not changes.empty():
        changes.get_nowait()
    return False
