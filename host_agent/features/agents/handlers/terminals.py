"""Looking into an agent's terminal and history, and pressing its keys."""

from contextlib import closing, nullcontext
from functools import partial

from msgspec import to_builtins

from host_agent.agents import gate
from host_agent.agents.card import EXTERNAL, Card
from host_agent.agents.channel_driver import ChannelDriver
from host_agent.agents.delivery_way import way_of
from host_agent.agents.driver import Driver
from host_agent.agents.parts import AgentParts
from host_agent.agents.terminal.driver import TerminalDriver
from host_agent.base.channel import Json
from host_agent.base.text import harmless
from host_agent.features.agents.attach.viewer_input import ViewerInput, beat, window
from host_agent.kind_support.hooks import hook_answer, hook_refusal, parse_event
from host_agent.kind_support.transcripts.reader import is_side_conversation
from host_agent.kinds.adapters import reader_of
from host_agent.mail.receiving.deliverer import Deliverer
from host_agent.operations import transcripts
from host_agent.operations.arguments import convert
from host_agent.operations.call import Answer, Call, alongside
from host_agent.operations.views import Views
from shared import limits
from shared.errors import LongwireError
from shared.status import AgentStatus

_ASTRAY = "Longwire keeps this message for the main conversation."


class TerminalOperations:
    def __init__(self, crew: AgentParts, deliverer: Deliverer, views: Views) -> None:
        self._registry = crew.registry
        self._supervisor = crew.supervisor
        self._kinds = crew.kinds
        self._files = crew.files
        self._deliverer = deliverer
        self._views = views

    async def read(self, call: Call, target: Card, lines: int | None, peek: bool) -> Answer:
        async with self._supervisor.terminal(target) as driver:
            text = "" if lines == 0 else driver.text(lines)
            # An approval from afar is of the whole request, of which the screen may show only a part.
            if lines is None and (request := driver.dialog_text()) and request not in text:
                text += f"\n\nIt asks:\n{request}"
        if not peek:
            self._supervisor.looked_at(target.id)
        return Answer({"text": harmless(text)})

    async def transcript(self, call: Call, target: Card, last: int | None, peek: bool) -> Answer:
        await self._files.until_written(target, self._supervisor.running(target.id))
        entries = await self._files.transcript(target, last)
        if sum(len(entry.text) for entry in entries) > limits.MAX_TRANSCRIPT:
            raise LongwireError("too_large", "That transcript is over 16 MB. Ask for its end, with --last N.")
        if not peek:
            self._supervisor.looked_at(target.id)
        return transcripts.live(entries)

    async def explain(self, call: Call, target: Card) -> Answer:
        result = self._views.agent(target) | {"signal": "it joined by itself", "waiting_for": target.hold}
        if target.interface == EXTERNAL:
            return Answer(result | {"detail": gate.INBOX.detail, "seen": None})
        async with self._supervisor.terminal(target) as driver:
            hold = self._supervisor.hold(target.id)
            way, why = way_of(driver, self._registry.setup(target.id))
            return Answer(
                result
                | {
                    "signal": driver.state.signal,
                    "waiting_for": hold.code if hold else None,
                    "detail": hold.detail if hold else "A message would go in at once.",
                    "way": way,
                    "why": why,
                    "seen": driver.dialog_digest(),
                    "request": harmless(driver.dialog_text() or "") or None,
                    "questions": _questions(driver),
                    "tested_version": self._kinds.of(target).tested_version,
                    "session": self._registry.setup(target.id).session,
                    "pid": driver.pid,
                }
            )

    async def keys(self, call: Call, target: Card, keys: list[str]) -> Answer:
        async with self._supervisor.terminal(target) as driver:
            # Some agents take their interrupt keys only with a gap between them.
            is_interrupt = tuple(keys) == self._kinds.of(target).interrupt_keys
            await (driver.interrupt() if is_interrupt else driver.press(keys))
        return self._card(target.id)

    async def approve(self, call: Call, target: Card, seen: str | None) -> Answer:
        return await self._answer(target, True, seen)

    async def deny(self, call: Call, target: Card, seen: str | None) -> Answer:
        return await self._answer(target, False, seen)

    async def answer(self, call: Call, target: Card, text: str, seen: str | None) -> Answer:
        question = harmless(await self._supervisor.require_running(target).answer_question(text, seen))
        return Answer(self._views.agent(self._registry[target.id]) | {"answered": question})

    async def attach(self, call: Call, target: Card, read_only: bool, size: object, peek: bool) -> Answer:
        await self._supervisor.launched(target.id)
        driver = self._supervisor.require_running(target)
        await call.send({"attached": self._views.agent(target)})
        viewer = driver.attach(
            size=window(size or (80, 24)),
            read_only=read_only,
            title=target.label,
            send=lambda output: call.tell({"output": True}, output),
        )
        on_enter = (lambda: None) if read_only else partial(self._person_prompted, target.id)
        keys = ViewerInput(viewer, on_enter)
        with (
            closing(viewer),
            alongside(beat(call), "beating for a viewer"),
            alongside(keys.pass_on(call), "passing on what a person types"),
            nullcontext() if peek else self._supervisor.watched(target.id),
            nullcontext() if read_only else self._supervisor.attended(target.id),
        ):
            await viewer.closed()
        keys.check_in_time()
        return Answer(self._views.agent(self._registry.get(target.id) or target))

    async def report(self, call: Call, status: str) -> Answer:
        card = self._registry[call.caller.id]
        await self._supervisor.launched(card.id)
        self._supervisor.report(card, AgentStatus(status))
        return self._card(card.id)

    async def hook(self, call: Call, event: object) -> Answer:
        card = self._registry[call.caller.id]
        await self._supervisor.launched(card.id)
        kind, driver = self._kinds.of(card), self._supervisor.running(card.id)
        happened = parse_event(kind, convert(event, Json, "The event"))
        terminal = driver.terminal if isinstance(driver, ChannelDriver) else driver
        if happened is None or not isinstance(terminal, TerminalDriver):
            return Answer({"output": ""})
        is_aside = happened.is_aside or is_side_conversation(reader_of(kind), happened.transcript_path)
        if is_aside and terminal.on_side_event(happened):
            return Answer({"output": hook_refusal(_ASTRAY)})
        if isinstance(driver, ChannelDriver) and driver.statement:
            # The channel knows which conversation is the main one, and carries urgent messages.
            if not is_aside:
                terminal.on_event(happened)
            return Answer({"output": await call.while_connected(driver.answer_hook(happened))})
        if is_aside:
            return Answer({"output": ""})
        if happened.session and happened.type != "end":
            self._registry.change_setup(
                card.id, session=happened.session, transcript_path=happened.transcript_path
            )
        terminal.on_event(happened)
        handover, text = await self._deliverer.take_urgent(card) if happened.takes_text else ([], "")
        return Answer({"output": hook_answer(happened.name, text) if handover else ""}, handover=handover)

    async def _answer(self, target: Card, approve: bool, seen: str | None) -> Answer:
        driver = self._supervisor.require_running(target)
        screen = harmless(driver.dialog_text() or driver.text(self._registry.setup(target.id).size[1]))
        await driver.answer(approve, seen)
        return Answer(self._views.agent(self._registry[target.id]) | {"answered": screen})

    def _person_prompted(self, agent: str) -> None:
        """The loop guard counts from here."""
        if self._registry.get(agent):
            self._registry.change(agent, steps=0)

    def _card(self, agent: str) -> Answer:
        return Answer(self._views.agent(self._registry[agent]))


def _questions(driver: Driver) -> object:
    """Those of the open dialog, if the agent has stated them as data."""
    statement = driver.statement if isinstance(driver, ChannelDriver) else None
    return to_builtins(statement.request.questions) if statement and statement.request else []
