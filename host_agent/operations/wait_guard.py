"""Cutting short a wait that could only time out, and handing over what its caller must deal with."""

from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from host_agent.access.party import Party
from host_agent.agents.card import Card
from host_agent.mail.message import Message
from host_agent.mail.receiving.gate_queue import GateQueue
from host_agent.mail.waits.circuit_breaker import CircuitBreaker
from host_agent.mail.waits.outcomes import WaitEnd
from host_agent.mail.waits.standoffs import StandoffWatch
from host_agent.operations.call import Answer, Call
from host_agent.operations.results import WaitEnding
from host_agent.operations.views import Views

Awaited = TypeVar("Awaited", bound=WaitEnding)
Wait = Callable[[float], Coroutine[Any, Any, WaitEnd]]


class WaitGuard:
    def __init__(
        self, breaker: CircuitBreaker, standoffs: StandoffWatch, gate: GateQueue, views: Views
    ) -> None:
        self._breaker = breaker
        self._standoffs = standoffs
        self._gate = gate
        self._views = views

    async def run(self, call: Call, other: Party, card: Card | None, wait: Wait, timeout: float) -> WaitEnd:
        """With a `card`, the wait counts for that agent's circuit breaker."""
        if self._breaker.open_for(card):
            ending = await wait(0)
            return WaitEnd.CIRCUIT_OPEN if ending is WaitEnd.TIMED_OUT else ending
        ended = await call.while_connected(self._standoffs.unless_stuck(call.caller, other, wait(timeout)))
        if ended is WaitEnd.STANDOFF:
            await self._gate.before_handover(call.caller.address)
        if ended in (WaitEnd.TIMED_OUT, WaitEnd.REACHED) and timeout:
            self._breaker.record(card, timed_out=ended is WaitEnd.TIMED_OUT)
        return ended

    def answer(
        self,
        call: Call,
        other: Party,
        result: Awaited,
        ending: WaitEnd,
        status: int,
        hint: str | None,
        replies: list[Message],
    ) -> Answer[Awaited]:
        incoming = self._standoffs.incoming(call.caller, other) if ending is WaitEnd.STANDOFF else []
        result["hint"] = hint
        result["incoming"] = [self._views.handed_over(message) for message in incoming]
        result["circuit_open"] = ending is WaitEnd.CIRCUIT_OPEN
        return Answer(
            result, status, hint, self._gate.begin(replies + incoming) if replies or incoming else []
        )
