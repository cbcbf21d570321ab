"""A command's wait: whether it may begin, how it ended, and what the caller is told and handed."""

from collections.abc import Callable, Coroutine
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any, TypeVar

from host_agent.access.party import Party
from host_agent.agents.card import SETTLED, Card
from host_agent.link.account import HERE
from host_agent.link.parts import LinkParts
from host_agent.link.relay_link import LINK
from host_agent.mail.message import Message, Stage
from host_agent.mail.parts import MailParts
from host_agent.mail.waits.outcomes import Goal, WaitEnd, failure_of, goal_for
from host_agent.mail.wording import explain_failure, explain_stall, explain_turn, way_on
from host_agent.operations.call import NOT_DELIVERED, STILL_WAITING, UNCONFIRMED, Answer, Call
from host_agent.operations.results import AwaitedAgent, AwaitedMessage, WaitEnding
from host_agent.operations.views import Views
from shared.errors import LongwireError
from shared.payloads import FailedTurn
from shared.status import UNDER_WAY, AgentStatus, Status

_RELAY_PATIENCE = 1.8

Awaited = TypeVar("Awaited", bound=WaitEnding)
Wait = Callable[[float], Coroutine[Any, Any, WaitEnd]]


def failure_exit(message: Message) -> int:
    return NOT_DELIVERED if message.status is Status.NOT_DELIVERED else UNCONFIRMED


def _asks_something(card: Card | None, ending: WaitEnd) -> bool:
    """That counts as having settled, which a want of a login doesn't."""
    return ending is WaitEnd.BLOCKED and not (card and card.dialog == "login")


class Waits:
    def __init__(self, mail: MailParts, views: Views, network: LinkParts) -> None:
        self._mail = mail
        self._ledger = mail.ledger
        self._views = views
        self._account = network.account
        self._link = network.link
        self._events = network.events

    def turn(self, agent: Party, goal: Goal | None) -> AbstractContextManager[None]:
        return self._mail.waiters.settling(agent) if goal in SETTLED else nullcontext()

    async def for_relay(self, call: Call, message: Message, *, is_new: bool) -> Message:
        """It is safe already. This only makes the status that the sender sees more useful."""
        if message.status is not Status.PENDING:
            return self._ledger[message.id]

        def is_decided() -> bool:
            current = self._ledger.get(message.id)
            return current is None or current.status is not Status.PENDING or self._link.problem is not None

        with self._mail.outbox.refusable(message.id) if is_new else nullcontext():
            await call.tell({"accepted": message.id})
            await self._events.until(is_decided, message.id, LINK, timeout=_RELAY_PATIENCE)
        if current := self._ledger.get(message.id):
            return current
        raise LongwireError(
            "mailbox_full",
            f"The relay holds all that it may for {self._account.name_of(message.receiver.host)}, "
            "so nothing was queued. Send again once that host has collected its messages.",
        )

    async def for_message(
        self,
        call: Call,
        message: Message,
        until: str | None,
        timeout: float,
        *,
        is_new: bool = False,
        with_body: bool = False,
    ) -> Answer[AwaitedMessage]:
        goal, is_sender = goal_for(message.kind, until), message.sender.address == call.caller.address
        wants_reply = is_sender and goal is Status.REPLIED
        # Someone who names a message's status is asking about the message, and not about its agent.
        heed_agent = until is None or not isinstance(goal, Status)
        wait = partial(self._mail.outcomes.wait, message, goal, heed_agent=heed_agent)
        with self._mail.waiters.sender_of(message.id, for_reply=wants_reply) if is_sender else nullcontext():
            if is_new:
                await self.for_relay(call, message, is_new=True)
            await call.tell({"accepted": message.id})
            card = self._mail.outcomes.receiver_of(message) if heed_agent else None
            ending = await self._guarded(call, message.receiver, card, wait, timeout)
            message, card = self._ledger[message.id], self._mail.outcomes.receiver_of(message)
            if is_sender:
                self._note_told(message, card, ending)
            view = self._views.message(self._ledger[message.id], with_body=with_body)
            result: AwaitedMessage = {**view, **WaitEnding(), "agent_status": card.status if card else None}
            reply = self._ledger.get(message.reply) if wants_reply and message.reply else None
            replies = [reply] if reply and reply.stage is Stage.AT_GATE and not reply.submission else []
            if replies:
                result["reply"], ending = self._views.handed_over(replies[0]), WaitEnd.REACHED
            status, hint = self._explain(message, card, ending, settles=until is None and goal in SETTLED)
            return self._answer(call, message.receiver, result, ending, status, hint, replies)

    async def for_agent(
        self, call: Call, card: Card, until: str | None, timeout: float
    ) -> Answer[AwaitedAgent]:
        goal, agent = AgentStatus(until or "idle"), Party.of(card)

        async def wait(seconds: float) -> WaitEnd:
            nonlocal card
            card, ending = await self._mail.outcomes.wait_for_agent(card, goal, seconds)
            return ending

        with self.turn(agent, goal):
            if card.host != HERE:
                await self._link.sync()
            ending = await self._guarded(call, agent, card, wait, timeout)
        if ending is WaitEnd.EXITED:
            raise LongwireError("agent_not_ready", self._why(agent, card, ending))
        is_over = ending is WaitEnd.REACHED or (until is None and _asks_something(card, ending))
        hint = None if ending is WaitEnd.REACHED else self._why(agent, card, ending)
        if ending is WaitEnd.TIMED_OUT:
            state = card.status if self._mail.outcomes.is_current(card) else "on an offline host"
            hint = f"{hint} It is {state}."
        result: AwaitedAgent = {**self._views.agent(card), **WaitEnding()}
        return self._answer(call, agent, result, ending, 0 if is_over else STILL_WAITING, hint, [])

    async def _guarded(
        self, call: Call, other: Party, card: Card | None, wait: Wait, timeout: float
    ) -> WaitEnd:
        """With a `card`, the wait counts for that agent's circuit breaker."""
        if self._mail.breaker.open_for(card):
            ending = await wait(0)
            return WaitEnd.CIRCUIT_OPEN if ending is WaitEnd.TIMED_OUT else ending
        ended = await call.while_connected(
            self._mail.standoffs.unless_stuck(call.caller, other, wait(timeout))
        )
        if ended is WaitEnd.STANDOFF:
            await self._mail.gate.before_handover(call.caller.address)
        if ended in (WaitEnd.TIMED_OUT, WaitEnd.REACHED) and timeout:
            self._mail.breaker.record(card, timed_out=ended is WaitEnd.TIMED_OUT)
        return ended

    def _answer(
        self,
        call: Call,
        other: Party,
        result: Awaited,
        ending: WaitEnd,
        status: int,
        hint: str | None,
        replies: list[Message],
    ) -> Answer[Awaited]:
        incoming = self._mail.standoffs.incoming(call.caller, other) if ending is WaitEnd.STANDOFF else []
        result["hint"] = hint
        result["incoming"] = [self._views.handed_over(message) for message in incoming]
        result["circuit_open"] = ending is WaitEnd.CIRCUIT_OPEN
        return Answer(
            result, status, hint, self._mail.gate.begin(replies + incoming) if replies or incoming else []
        )

    def _note_told(self, message: Message, card: Card | None, ending: WaitEnd) -> None:
        """What the wait's answer says needs no notice."""
        if ending is WaitEnd.FAILED:
            self._ledger.note(message.id, told=message.status)
        elif ending is WaitEnd.TURN_FAILED:
            self._ledger.note(message.id, told_failure=True, failure=failure_of(message, card))
        elif card and card.stall and card.stall.overdue:
            self._ledger.note(message.id, told_stall=True)

    def _explain(
        self, message: Message, card: Card | None, ending: WaitEnd, *, settles: bool
    ) -> tuple[int, str | None]:
        if ending is WaitEnd.REACHED:
            return 0, None
        if ending is WaitEnd.FAILED:
            return failure_exit(message), explain_failure(message)
        if ending is WaitEnd.REPLY_LOST:
            fetch = f"`longwire message {message.lost_reply} --body`"
            return STILL_WAITING, f"It was answered, but the reply expired on its way. Fetch it with {fetch}."
        if ending is WaitEnd.TURN_FAILED and (failure := failure_of(message, card)):
            return STILL_WAITING, f"Your message was delivered. {self._turn(message.receiver, failure)}"
        is_over = _asks_something(card, ending) and settles and message.status not in UNDER_WAY
        go_on = f"Don't send it again; to go on waiting, run `longwire message {message.id} --wait`."
        if ending in (WaitEnd.STALLED, WaitEnd.PAUSED):  # another wait would end at once
            go_on = "Don't send it again."
            go_on += f" `longwire cancel {message.id}` takes it back." * (message.status in UNDER_WAY)
        hint = f"{self._why(message.receiver, card, ending)} Your message is {message.status}. {go_on}"
        return 0 if is_over else STILL_WAITING, hint

    def _turn(self, agent: Party, failure: FailedTurn) -> str:
        name = self._account.qualify(agent.label, agent.host)
        return f"{explain_turn(failure, name)} {way_on(failure, name)}"

    def _why(self, agent: Party, card: Card | None, ending: WaitEnd) -> str:
        name = self._account.qualify(agent.label, agent.host)
        if card and card.failure and ending in (WaitEnd.TURN_FAILED, WaitEnd.PAUSED):
            return self._turn(agent, card.failure)
        stall = explain_stall(card.stall, name) if card and card.stall else ""
        return {
            WaitEnd.TIMED_OUT: f"The wait for {name} timed out. {stall}".strip(),
            WaitEnd.TURN_FAILED: f"A turn of {name} failed. `longwire read {name}` shows more.",
            WaitEnd.STALLED: stall or f"Messages for {name} were stalled.",
            WaitEnd.PAUSED: f"{name} is paused at a usage limit.",
            WaitEnd.BLOCKED: f"{name} is blocked at a dialog, which `longwire explain {name}` shows.",
            WaitEnd.EXITED: f"{name} has exited or is gone; `longwire list` shows whether it can be resumed.",
            WaitEnd.HELD: "The loop guard holds it until a person releases it.",
            WaitEnd.STANDOFF: "Another agent is waiting for you. Deal with what it sent, or end your turn.",
            WaitEnd.CIRCUIT_OPEN: f"Waits for {name} keep timing out, so for a while they return at once.",
        }[ending]
