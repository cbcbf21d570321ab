"""The two checks that a message passes whenever it comes to the gate.

They are part of the transaction that brings it there, and not follow-ups: a follow-up that failed would leave
the message free to be typed.
"""

from host_agent.mail.ledger import Ledger
from host_agent.mail.message import Message
from host_agent.mail.receiving.loop_guard import LoopGuard
from host_agent.mail.receiving.mode_guard import ModeGuard
from host_agent.mail.states import OwnStep
from shared.status import Reason


class Guards:
    def __init__(self, ledger: Ledger, mode_guard: ModeGuard, loop_guard: LoopGuard) -> None:
        self._ledger = ledger
        self._mode_guard = mode_guard
        self._loop_guard = loop_guard

    def screen(self, message: Message) -> None:
        if self._mode_guard.refuses(message):
            self._ledger.record(message.id, OwnStep.REFUSED, Reason.NOT_ALLOWED)
        elif self._loop_guard.must_hold(message):
            self._ledger.note(message.id, held=True)
