"""Holding messages that have woken one another too many times with no person involved.

A message is one step further than the last that its sender took. A person's message, or their Enter in the
agent's terminal, starts the count again. So the size of the ring doesn't matter.
"""

from host_agent.access.party import LONGWIRE, THE_PERSON, Party
from host_agent.agents.card import Card
from host_agent.base.settings import SettingsFile
from host_agent.link.account import Account
from host_agent.mail.ledger import Ledger
from host_agent.mail.message import Message, Stage
from host_agent.mail.sending.mailer import Mailer
from host_agent.mail.waiters import Waiters
from shared.status import MessageKind


class LoopGuard:
    def __init__(
        self, ledger: Ledger, mailer: Mailer, waiters: Waiters, account: Account, settings: SettingsFile
    ) -> None:
        self._ledger = ledger
        self._mailer = mailer
        self._waiters = waiters
        self._account = account
        self._settings = settings
        ledger.add_rule(self._hold_if_looping)

    def release(self, card: Card) -> list[Message]:
        """A person has looked, so everything that waits for the agent counts from the start again."""
        with self._ledger.transaction():
            waiting = list(self._ledger.at_gate(Party.of(card).address))
            released = [self._ledger.note(message.id, held=False, steps=0) for message in waiting]
        return [after for before, after in zip(waiting, released, strict=True) if before.held]

    def _hold_if_looping(self, message: Message) -> None:
        if (
            message.stage is not Stage.AT_GATE
            or message.held
            or message.submission
            or message.receiver.is_person
        ):
            return
        is_awaited = message.reply_to and self._waiters.wants_reply_to(message.reply_to)
        if message.steps <= self._settings.current.runaway.max_steps or is_awaited:
            return
        if not any(each.held for each in self._ledger.at_gate(message.receiver.address)):
            name = f"{message.receiver.label}@{self._account.name}"
            text = (
                f"Agents have woken one another {message.steps - 1} times with no person involved, "
                f"so message {message.id[:8]} from {message.sender.label} to {name} is held. "
                f"`longwire release {name}` lets them go on, and `longwire cancel` drops it."
            )
            self._mailer.send(LONGWIRE, THE_PERSON, MessageKind.NOTICE, text.encode())
        self._ledger.note(message.id, held=True)
