"""Holding messages that have woken one another too many times with no person involved.

A message is one step further than the last that its sender took. A person's message, or their Enter in the
agent's terminal, starts the count again. So the size of the ring doesn't matter.
"""

from host_agent.access.party import Party
from host_agent.agents.card import Card
from host_agent.base.settings import SettingsFile
from host_agent.mail.ledger import Ledger, MessageChanged
from host_agent.mail.message import Message
from host_agent.mail.waiters import Waiters


class LoopGuard:
    def __init__(self, ledger: Ledger, waiters: Waiters, settings: SettingsFile) -> None:
        self._ledger = ledger
        self._waiters = waiters
        self._settings = settings

    def must_hold(self, message: Message) -> bool:
        is_awaited = message.reply_to and self._waiters.wants_reply_to(message.reply_to)
        if message.receiver.is_person or is_awaited:
            return False
        return message.steps > self._settings.current.runaway.max_steps

    def release(self, card: Card) -> list[Message]:
        """Start the count again for all that waits for the agent, and return the messages that were held."""
        with self._ledger.transaction():
            waiting = list(self._ledger.at_gate(Party.of(card).address))
            released = [self._ledger.note(message.id, held=False, steps=0) for message in waiting]
        return [after for before, after in zip(waiting, released, strict=True) if before.held]


def was_just_held(event: MessageChanged) -> bool:
    is_held_here = event.message.held and not event.message.is_outbound
    return is_held_here and not (event.before and event.before.held)
