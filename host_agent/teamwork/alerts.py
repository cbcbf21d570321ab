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
from host_agent.agents.crew import Crew
from host_agent.base.settings import SettingsFile
from host_agent.base.tasks import within
from host_agent.base.text import one_line
from host_agent.link.account import HERE
from host_agent.link.network import Network
from host_agent.mail.department import Mail
from host_agent.mail.message import Message, Stage
from host_agent.mail.sending.notices import explain_failure
from host_agent.store.events import Event
from host_agent.teamwork.jobs import Jobs
from host_agent.teamwork.trouble import describe_trouble, trouble_of
from shared import limits
from shared.codec import encode
from shared.status import FAILED, MessageKind, Reason

log = logging.getLogger(__name__)

_PATIENCE = 30.0
_QUOTED = 1000  # bytes of a notice


class Alert(Struct, frozen=True):
    event: str
    text: str
    host: str
    agent: str


class Alerts:
    def __init__(self, crew: Crew, mail: Mail, jobs: Jobs, network: Network, settings: SettingsFile) -> None:
        self._crew = crew
        self._mail = mail
        self._jobs = jobs
        self._account = network.account
        self._events = network.events
        self._settings = settings
        self._queue: asyncio.Queue[Alert] = asyncio.Queue(limits.WAITING_ALERTS)
        self._troubles = {card.id: trouble_of(card) for card in crew.directory.cards()}
        self._reported: deque[tuple[str, str]] = deque(maxlen=1000)
        network.events.listen("agent", self._agent_changed)
        network.events.listen("remote_agent", self._agent_changed)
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

    def _agent_changed(self, event: Event) -> None:
        card: Card | None = event.data
        before, trouble = self._troubles.pop(event.subject, None), trouble_of(card) if card else None
        if card is None or trouble is None:
            return
        self._troubles[card.id] = trouble
        # The person who started a team is at the host of its lead, wherever its members run.
        eldest = next(iter(card.ancestors), card.id)
        leads_here = self._jobs.is_delegated_here(eldest) or bool(
            card.ancestors and self._crew.registry.get(eldest)
        )
        is_restarting = trouble == "crashed" and self._crew.lifecycle.is_changing(card.id)
        if trouble == before or is_restarting or not (card.host == HERE or leads_here):
            return
        text = describe_trouble(card, self._account.qualify(card.label, card.host))
        self._raise(trouble, text, card.host, card.label)
        if leads_here and trouble == "blocked":
            self._mail.post.send(LONGWIRE, THE_PERSON, MessageKind.NOTICE, text.encode())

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
        if (message.id, event) not in self._reported:
            self._reported.append((message.id, event))
            self._raise(event, text, sender.host, sender.label)

    def _raise(self, event: str, text: str, host: str, agent: str) -> None:
        with suppress(asyncio.QueueFull):  # `recap` still has it
            self._queue.put_nowait(Alert(event, one_line(text), self._account.name_of(host), agent))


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
