"""Running the person's `notify_command` when something needs them."""

import asyncio
import logging
import os
import signal
from collections import deque
from contextlib import suppress
from subprocess import DEVNULL, PIPE

from msgspec import Struct

from host_agent.access.party import LONGWIRE, THE_PERSON
from host_agent.agents.card import Card
from host_agent.agents.parts import AgentParts
from host_agent.agents.registry import CardChanged
from host_agent.base.background import within
from host_agent.base.settings import SettingsFile
from host_agent.base.text import one_line
from host_agent.features.jobs.directory import JobDirectory
from host_agent.features.jobs.records import Job
from host_agent.features.jobs.states import JobStatus
from host_agent.link.account import HERE
from host_agent.link.parts import LinkParts
from host_agent.mail.agent_troubles import Trouble, describe_trouble, has_crashed, troubles_of
from host_agent.mail.message import Message, Stage
from host_agent.mail.parts import MailParts
from host_agent.mail.wording import explain_failure
from host_agent.store.events import News
from shared import limits
from shared.codec import encode
from shared.status import FAILED, MessageKind, Reason

log = logging.getLogger(__name__)

_PATIENCE = 30.0
_QUOTED = 1000  # bytes of a notice
_ABOUT_COPIES = ("went_back", "superseded", "cloned")


class Alert(Struct, frozen=True):
    event: str
    text: str
    host: str
    agent: str


class Alerts:
    def __init__(
        self,
        crew: AgentParts,
        mail: MailParts,
        jobs: JobDirectory,
        network: LinkParts,
        settings: SettingsFile,
    ) -> None:
        self._crew = crew
        self._mail = mail
        self._jobs = jobs
        self._account = network.account
        self._events = network.events
        self._settings = settings
        self._queue: asyncio.Queue[Alert] = asyncio.Queue(limits.WAITING_ALERTS)
        self._troubles = {card.id: _alarming(card) for card in crew.directory.cards()}
        self._reported: deque[tuple[object, ...]] = deque(maxlen=1000)
        for card in crew.directory.cards():
            self._reported.extend(filter(None, (_episode(each, card) for each in _alarming(card))))
        self._failed_jobs = {job.id for job in jobs.visible() if self._has_failed(job)}
        network.events.listen_and_write(jobs.job_changes, lambda change: self._job_changed(change.id))
        network.events.listen_and_write(jobs.work_changes, lambda change: self._job_changed(change.id))
        network.events.listen_and_write(CardChanged, self._agent_changed)
        network.events.listen(News, self._news_came)
        mail.ledger.listen(self._message_changed)

    async def run(self) -> None:
        for news in self._events.standing_news():
            self._raise(news.code, news.text, HERE, LONGWIRE.label)
        while True:
            alert = await self._queue.get()
            if command := self._settings.current.notify_command:
                try:
                    await _notify(command, alert)
                except TimeoutError:
                    log.warning("notify_command was ended, as it took over %g seconds", _PATIENCE)
                except OSError as error:
                    log.warning("notify_command failed: %s", error)

    def _news_came(self, news: News) -> None:
        if news.code in _ABOUT_COPIES:
            self._raise(news.code, news.text, HERE, LONGWIRE.label)

    def _agent_changed(self, event: CardChanged) -> None:
        card = event.card
        before = self._troubles.pop(event.agent, [])
        if card is None or not (troubles := _alarming(card)):
            return
        self._troubles[card.id] = troubles
        for trouble in troubles:
            episode = _episode(trouble, card)
            if self._is_news(episode) if episode else trouble not in before:
                self._tell(trouble, card)

    def _tell(self, trouble: Trouble, card: Card) -> None:
        leads_here = self._leads_here(card)
        if trouble == "crashed" and self._crew.lifecycle.is_changing(card.id):
            return  # it is being restarted
        if card.dialog == "menu" and self._crew.supervisor.is_attended(card.id):
            return  # that person has opened it
        if trouble == "turn_failed" and self._jobs.is_open_for(card.id):
            return  # it is tried again, or else its job fails
        if trouble == "turn_failed" and card.failure and card.failure.cause == "limit":
            return  # it was told as a pause
        if card.host == HERE or leads_here:
            text = describe_trouble(trouble, card, self._account.qualify(card.label, card.host))
            self._raise(trouble, text, card.host, card.label)
            if leads_here and trouble in ("blocked", "paused"):
                self._mail.mailer.send(LONGWIRE, THE_PERSON, MessageKind.NOTICE, text.encode())

    def _leads_here(self, card: Card) -> bool:
        """The person who started a team is at the host of its lead, wherever its members run."""
        eldest = next(iter(card.ancestors), card.id)
        return self._jobs.is_delegated_here(eldest) or bool(
            card.ancestors and self._crew.registry.get(eldest)
        )

    def _job_changed(self, id: str) -> None:
        for job in (job for job in self._jobs.with_id(id) if self._has_failed(job)):
            if id in self._failed_jobs:
                continue
            self._failed_jobs.add(id)
            child = self._crew.directory.get(job.child_host, job.child.id)
            if child and (child.stopped or has_crashed(child)):
                continue  # that was meant, or has had its alert
            if HERE in (job.host, job.child_host) or (child and self._leads_here(child)):
                name = self._account.qualify(job.child_party.label, job.child_host)
                text = f"Job {job.id[:8]} of {name} failed. {self._jobs.latest_of(job).result[:_QUOTED]}"
                self._raise("job_failed", text, job.child_host, job.child_party.label)

    def _has_failed(self, job: Job) -> bool:
        return self._jobs.latest_of(job).status is JobStatus.FAILED

    def _message_changed(self, message: Message) -> None:
        sender, receiver = message.sender, message.receiver
        if receiver == THE_PERSON and message.stage is None:
            return  # they have read it, or left it unread for too long
        if message.held and message.stage is Stage.AT_GATE:
            event = "loop_held"
            text = f"A loop is held at {receiver.label}. `longwire release` lets it go on."
        elif message.status in FAILED and not message.is_inbound and message.reason is not Reason.CANCELLED:
            event = message.status.value
            text = f"Message {message.id[:8]} to {receiver.label}. {explain_failure(message)}"
        elif receiver == THE_PERSON and message.kind is MessageKind.NOTICE and sender != LONGWIRE:
            said = self._mail.ledger.start_of_body(message.id, _QUOTED).decode(errors="ignore")
            event, text = "notify", f"{sender.label}: {said}"
        else:
            return
        if self._is_news((message.id, event)):
            self._raise(event, text, sender.host, sender.label)

    def _is_news(self, matter: tuple[object, ...]) -> bool:
        if is_news := matter not in self._reported:
            self._reported.append(matter)
        return is_news

    def _raise(self, event: str, text: str, host: str, agent: str) -> None:
        with suppress(asyncio.QueueFull):  # `recap` still has it
            self._queue.put_nowait(Alert(event, one_line(text), self._account.name_of(host), agent))


def _alarming(card: Card) -> list[Trouble]:
    return [each for each in troubles_of(card) if each != "stalled" or (card.stall and card.stall.overdue)]


def _episode(trouble: Trouble, card: Card) -> tuple[object, ...] | None:
    """What stays the same while a trouble comes and goes: a stall, or a streak of turns that fail alike."""
    if trouble == "stalled" and card.stall:
        return card.id, trouble, card.stall.since
    is_failure = trouble in ("paused", "turn_failed") or card.dialog == "login"
    return (card.id, card.failure.turn - card.failure.streak) if card.failure and is_failure else None


async def _notify(command: str | list[str], alert: Alert) -> None:
    """The text is an argument, a variable and part of the input, and never part of what a shell parses."""
    words = (
        ["/bin/sh", "-c", command, "longwire"]
        if isinstance(command, str)
        else [os.path.expanduser(command[0]), *command[1:]]
    )
    env = os.environ | {"LONGWIRE_EVENT": alert.event, "LONGWIRE_TEXT": alert.text}
    process = await asyncio.create_subprocess_exec(
        *words, alert.text, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, env=env, start_new_session=True
    )
    try:
        with suppress(RuntimeError):  # it ended without reading
            await within(process.communicate(encode(alert) + b"\n"), _PATIENCE)
        if await within(process.wait(), _PATIENCE):
            log.warning("notify_command exited with status %s", process.returncode)
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
