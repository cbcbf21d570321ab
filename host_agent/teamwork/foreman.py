"""The child's side of delegation: deciding when a job is really over, and what its result is."""

import asyncio
from contextlib import suppress
from datetime import datetime
from functools import partial

from host_agent.access.party import LONGWIRE, Party
from host_agent.agents.card import BUSY, EXTERNAL, SETTLED, Card
from host_agent.agents.crew import Crew
from host_agent.base.clock import now
from host_agent.base.settings import SettingsFile
from host_agent.base.tasks import Tasks, within
from host_agent.base.text import harmless
from host_agent.link.network import Network
from host_agent.link.tables import Table
from host_agent.mail.department import Mail
from host_agent.mail.message import Message
from host_agent.store.arrears import despite_full_disk
from host_agent.store.events import Event
from host_agent.teamwork import worktrees
from host_agent.teamwork.background import background_work
from host_agent.teamwork.jobs import Jobs
from host_agent.teamwork.records import JobStatus, Work, shorten
from host_agent.teamwork.resets import seconds_until_reset
from shared import limits
from shared.errors import LongwireError
from shared.status import FAILED, UNDER_WAY, AgentStatus, MessageKind, Status, has_reached

_STILLNESS = 0.5  # an agent may look idle for a moment between two turns
_AFTERMATH = 3.0  # and what it waited for outside itself may be about to wake it
_LOOK_AGAIN = 1.0
_RESET_MARGIN = 1.02  # a stated time is rounded, and a try that is early meets the limit again
_FAILED_TURN = "[longwire]"  # how a chat transcript says that a turn ended in an error
_CONTINUE = b"Your usage limit should have been reset. Continue the job where you left off."


class Foreman:
    def __init__(
        self, works: Table[Work], jobs: Jobs, crew: Crew, mail: Mail, network: Network, settings: SettingsFile
    ) -> None:
        self.table = works
        self._jobs = jobs
        self._crew = crew
        self._mail = mail
        self._database = network.database
        self._events = network.events
        self._settings = settings
        self._tasks = Tasks()
        jobs.table.listen(self._heed_parent)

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
                async with worktrees.lock(work.worktree.repository):
                    await worktrees.remove(work.worktree)
            self.table.remove(id)

    def prune(self, before: int) -> None:
        for work in self.table.own():
            if (
                work.created_at < before
                and not work.status.is_open
                and not self._jobs.table.get(work.id, work.parent_host)
            ):
                with self._database.transaction():
                    self.table.remove(work.id)
                    self._database.forget(f"result:{work.id}")

    def _heed_parent(self, id: str) -> None:
        work = self.table.get(id)
        job = self._jobs.table.get(id, work.parent_host) if work else None
        if work and job and job.status is JobStatus.ABANDONED:
            self._tasks.spawn(despite_full_disk("a job", partial(self.dismiss, id)), "dismissing a job")
        elif work and job and work.status.is_open and not job.status.is_open:
            self.table.update(id, status=job.status, waiting_for=None)

    async def _oversee(self, work: Work) -> None:
        stillness = _STILLNESS
        with self._events.watch(work.id, work.child, f"{work.host}/{work.child}") as changes:
            while (current := self.table.get(work.id)) and current.status.is_open:
                card, brief = self._crew.registry.get(work.child), self._mail.ledger.get(work.id)
                waiting_for = self._waiting_for(current, card, brief)
                if waiting_for is None:
                    if await _is_still(changes, stillness):
                        await self._conclude(current, card, brief)
                    continue
                is_paused = waiting_for == "paused"
                is_outside = waiting_for.startswith(("background", "reply"))
                status = JobStatus.PAUSED if is_paused else JobStatus.RUNNING
                briefed = current.briefed or (brief is not None and brief.status not in UNDER_WAY)
                self.table.update(work.id, status=status, waiting_for=waiting_for, briefed=briefed)
                stillness = _AFTERMATH if is_outside else _STILLNESS
                if is_paused and card:
                    await self._sit_out_limit(card)
                else:
                    await _is_still(
                        changes, _LOOK_AGAIN if is_outside or waiting_for in ("children", "restart") else None
                    )

    def _waiting_for(self, work: Work, card: Card | None, brief: Message | None) -> str | None:
        if card and self._crew.lifecycle.is_changing(card.id):
            return "restart"
        if card is None or card.status is AgentStatus.EXITED or (brief and brief.status in FAILED):
            return None
        if card.status not in SETTLED:
            return card.status.value
        if (brief.status in UNDER_WAY or card.turns < (brief.turn or 0)) if brief else not work.briefed:
            return "brief"
        if self._mail.ledger.has_mail(Party.of(card).address):
            return "messages"
        if self._has_busy_children(card):
            return "children"
        if any(map(self._awaits_reply, self._mail.ledger.requests_from(Party.of(card).address))):
            return "reply"
        driver = self._crew.supervisor.running(card.id)
        since = (brief.at_gate_since if brief else work.created_at) / 1000
        command = (
            background_work(driver.holder_pid, driver.pid, since) if driver and not work.declared else None
        )
        return command and f"background work ({harmless(command)})"

    def _has_busy_children(self, card: Card) -> bool:
        """Those with a job, and those that it has merely started."""
        children = (other for other in self._crew.directory.cards() if other.parent == card.id)
        return self._jobs.has_open(card.id) or any(
            child.status in (*BUSY, AgentStatus.STARTING) or self._mail.waiting.has_more_coming(child)
            for child in children
            if self._mail.waiting.is_current(child) and not self._jobs.has_ended_for(child.id)
        )

    def _awaits_reply(self, request: Message) -> bool:
        """A receiver that has ended its turn without replying isn't waited for."""
        receiver = self._mail.waiting.receiver_of(request)
        if request.status in UNDER_WAY or receiver is None:
            return request.status in UNDER_WAY
        # An agent that Longwire doesn't run shows no turns.
        is_unseen = receiver.interface == EXTERNAL and receiver.status is not AgentStatus.EXITED
        return request.status is Status.DELIVERED and (is_unseen or receiver.turns < (request.turn or 0))

    async def _conclude(self, work: Work, card: Card | None, brief: Message | None) -> None:
        has_begun = work.briefed or (brief is not None and has_reached(brief.status, Status.DELIVERED))
        if card is None or card.stopped:
            status, result = JobStatus.FAILED, "It was stopped before it had finished."
        elif card.status is AgentStatus.EXITED and (card.exit_code != 0 or not has_begun):
            how = "its terminal was lost" if card.exit_code is None else f"exit status {card.exit_code}"
            status, result = JobStatus.FAILED, f"It crashed ({how}). Its screen:\n{await self._screen(card)}"
        elif card.status is AgentStatus.EXITED and self._has_busy_children(card):
            status, result = JobStatus.FAILED, "It exited before its own children had finished."
        elif not has_begun:
            status, result = JobStatus.FAILED, f"Its brief is {brief.status if brief else 'lost'}."
        else:
            status, result = JobStatus.DONE, self.whole_result(work.id) or await self._last_words(card)
            if result.startswith(_FAILED_TURN):
                status = JobStatus.FAILED
        if self.table.get(work.id) == work:
            self._record(work.id, status, result, waiting_for=None, steps=card.steps if card else 0)

    def _record(self, id: str, status: JobStatus, result: str, **more: object) -> None:
        text, is_cut = shorten(harmless(result))
        with self._database.transaction():
            self._database.put(f"result:{id}", result)
            self.table.update(id, status=status, result=text, is_cut=is_cut, **more)

    async def _last_words(self, card: Card) -> str:
        with suppress(LongwireError):
            for entry in reversed(await self._crew.files.transcript(card, 20)):
                if entry.role == "assistant":
                    return entry.text
        return f"It left no last message. Its screen:\n{await self._screen(card)}"

    async def _screen(self, card: Card) -> str:
        async with self._crew.supervisor.terminal(card) as driver:
            return driver.text(20)

    async def _sit_out_limit(self, card: Card) -> None:
        def has_moved_on() -> bool:
            current = self._crew.registry.get(card.id)
            return current is None or current.status is not AgentStatus.PAUSED

        rules = self._settings.current.jobs
        stated = seconds_until_reset(await self._screen(card), datetime.now())
        pause = rules.retry_millis if stated is None else int((stated * _RESET_MARGIN + 1) * limits.SECOND)
        resume_at = now() + pause
        while now() < resume_at or not self._settings.current.jobs.continue_after_limit:
            patience = min(max(resume_at - now(), 1000), 30_000) / 1000 if now() < resume_at else 30
            if await self._events.until(has_moved_on, card.id, timeout=patience):
                return
        if driver := self._crew.supervisor.running(card.id):
            if not self._mail.ledger.has_mail(Party.of(card).address):
                self._mail.post.send(
                    LONGWIRE, Party.of(card), MessageKind.NOTICE, _CONTINUE, steps=card.steps + 1
                )
            await driver.unpause()
            await self._events.until(has_moved_on, card.id, timeout=rules.retry_millis / 1000)


async def _is_still(changes: asyncio.Queue[Event], seconds: float | None) -> bool:
    try:
        await within(changes.get(), seconds)
    except TimeoutError:
        return True
    while not changes.empty():
        changes.get_nowait()
    return False
