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
from host_agent.mail.waits.waiting import Ending, Goal, failure_of, goal_for
from host_agent.mail.wording import explain_failure, explain_stall, explain_turn, way_on
from host_agent.operations.call import NOT_DELIVERED, STILL_WAITING, UNCONFIRMED, Answer, Call
from host_agent.operations.results import AwaitedAgent, AwaitedMessage, WaitEnding
from host_agent.operations.views import Views
from shared.errors import LongwireError
from shared.payloads import FailedTurn
from shared.status import UNDER_WAY, AgentStatus, Status

_RELAY_PATIENCE = 1.8

Awaited = TypeVar("Awaited", bound=WaitEnding)
Wait = Callable[[float], Coroutine[Any, Any, Ending]]


def failure_exit(message: Message) -> int:
    return NOT_DELIVERED if message.status is Status.NOT_DELIVERED else UNCONFIRMED


def _asks_something(card: Card | None, ending: Ending) -> bool:
    """That counts as having settled, which a want of a login doesn't."""
    return ending is Ending.BLOCKED and not (card and card.dialog == "login")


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
        wait = partial(self._mail.waiting.wait, message, goal, heed_agent=heed_agent)
        with self._mail.waiters.sender_of(message.id, for_reply=wants_reply) if is_sender else nullcontext():
            if is_new:
                await self.for_relay(call, message, is_new=True)
            await call.tell({"accepted": message.id})
            card = self._mail.waiting.receiver_of(message) if heed_agent else None
            ending = await self._guarded(call, message.receiver, card, wait, timeout)
            message, card = self._ledger[message.id], self._mail.waiting.receiver_of(message)
            if is_sender:
                self._note_told(message, card, ending)
            view = self._views.message(self._ledger[message.id], with_body=with_body)
            result: AwaitedMessage = {**view, **WaitEnding(), "agent_status": card.status if card else None}
            reply = self._ledger.get(message.reply) if wants_reply and message.reply else None
            replies = [reply] if reply and reply.stage is Stage.AT_GATE and not reply.submission else []
            if replies:
                result["reply"], ending = self._views.handed_over(replies[0]), Ending.REACHED
            status, hint = self._explain(message, card, ending, settles=until is None and goal in SETTLED)
            return self._answer(call, message.receiver, result, ending, status, hint, replies)

    async def for_agent(
        self, call: Call, card: Card, until: str | None, timeout: float
    ) -> Answer[AwaitedAgent]:
        goal, agent = AgentStatus(until or "idle"), Party.of(card)

        async def wait(seconds: float) -> Ending:
            nonlocal card
            card, ending = await self._mail.waiting.wait_for_agent(card, goal, seconds)
            return ending

        with self.turn(agent, goal):
            if card.host != HERE:
                await self._link.sync()
            ending = await self._guarded(call, agent, card, wait, timeout)
        if ending is Ending.EXITED:
            raise LongwireError("agent_not_ready", self._why(agent, card, ending))
        is_over = ending is Ending.REACHED or (until is None and _asks_something(card, ending))
        hint = None if ending is Ending.REACHED else self._why(agent, card, ending)
        if ending is Ending.TIMED_OUT:
            state = card.status if self._mail.waiting.is_current(card) else "on an offline host"
            hint = f"{hint} It is {state}."
        result: AwaitedAgent = {**self._views.agent(card), **WaitEnding()}
        return self._answer(call, agent, result, ending, 0 if is_over else STILL_WAITING, hint, [])

    async def _guarded(
        self, call: Call, other: Party, card: Card | None, wait: Wait, timeout: float
    ) -> Ending:
        """With a `card`, the wait counts for that agent's circuit breaker."""
        if self._mail.breaker.open_for(card):
            ending = await wait(0)
            return Ending.CIRCUIT_OPEN if ending is Ending.TIMED_OUT else ending
        ended = await call.while_connected(
            self._mail.standoffs.unless_stuck(call.caller, other, wait(timeout))
        )
        if ended is Ending.STANDOFF:
            await self._mail.gate.before_handover(call.caller.address)
        if ended in (Ending.TIMED_OUT, Ending.REACHED) and timeout:
            self._mail.breaker.record(card, timed_out=ended is Ending.TIMED_OUT)
        return ended

    def _answer(
        self,
        call: Call,
        other: Party,
        result: Awaited,
        ending: Ending,
        status: int,
        hint: str | None,
        replies: list[Message],
    ) -> Answer[Awaited]:
        incoming = self._mail.standoffs.incoming(call.caller, other) if ending is Ending.STANDOFF else []
        result["hint"] = hint
        result["incoming"] = [self._views.handed_over(message) for message in incoming]
        result["circuit_open"] = ending is Ending.CIRCUIT_OPEN
        return Answer(
            result, status, hint, self._mail.gate.begin(replies + incoming) if replies or incoming else []
        )

    def _note_told(self, message: Message, card: Card | None, ending: Ending) -> None:
        """What the wait's answer says needs no notice."""
        if ending is Ending.FAILED:
            self._ledger.note(message.id, told=message.status)
        elif ending is Ending.TURN_FAILED:
            self._ledger.note(message.id, told_failure=True, failure=failure_of(message, card))
        elif card and card.stall and card.stall.overdue:
            self._ledger.note(message.id, told_stall=True)

    def _explain(
        self, message: Message, card: Card | None, ending: Ending, *, settles: bool
    ) -> tuple[int, str | None]:
        if ending is Ending.REACHED:
            return 0, None
        if ending is Ending.FAILED:
            return failure_exit(message), explain_failure(message)
        if ending is Ending.REPLY_LOST:
            fetch = f"`longwire message {message.lost_reply} --body`"
            return STILL_WAITING, f"It was answered, but the reply expired on its way. Fetch it with {fetch}."
        if ending is Ending.TURN_FAILED and (failure := failure_of(message, card)):
            return STILL_WAITING, f"Your message was delivered. {self._turn(message.receiver, failure)}"
        is_over = _asks_something(card, ending) and settles and message.status not in UNDER_WAY
        go_on = f"Don't send it again; to go on waiting, run `longwire message {message.id} --wait`."
        if ending in (Ending.STALLED, Ending.PAUSED):  # another wait would end at once
            go_on = "Don't send it again."
            go_on += f" `longwire cancel {message.id}` takes it back." * (message.status in UNDER_WAY)
        hint = f"{self._why(message.receiver, card, ending)} Your message is {message.status}. {go_on}"
        return 0 if is_over else STILL_WAITING, hint

    def _turn(self, agent: Party, failure: FailedTurn) -> str:
        name = self._account.qualify(agent.label, agent.host)
        return f"{explain_turn(failure, name)} {way_on(failure, name)}"

    def _why(self, agent: Party, card: Card | None, ending: Ending) -> str:
        name = self._account.qualify(agent.label, agent.host)
        if card and card.failure and ending in (Ending.TURN_FAILED, Ending.PAUSED):
            return self._turn(agent, card.failure)
        stall = explain_stall(card.stall, name) if card and card.stall else ""
        return {
            Ending.TIMED_OUT: f"The wait for {name} timed out. {stall}".strip(),
            Ending.TURN_FAILED: f"A turn of {name} failed. `longwire read {name}` shows more.",
            Ending.STALLED: stall or f"Messages for {name} were stalled.",
            Ending.PAUSED: f"{name} is paused at a usage limit.",
            Ending.BLOCKED: f"{name} is blocked at a dialog, which `longwire explain {name}` shows.",
            Ending.EXITED: f"{name} has exited or is gone; `longwire list` shows whether it can be resumed.",
            Ending.HELD: "The loop guard holds it until a person releases it.",
            Ending.STANDOFF: "Another agent is waiting for you. Deal with what it sent, or end your turn.",
            Ending.CIRCUIT_OPEN: f"Waits for {name} keep timing out, so for a while they return at once.",
        }[ending]
