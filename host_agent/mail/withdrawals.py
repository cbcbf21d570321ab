"""Stopping messages that are under way: on request, or because a host has been revoked."""

import asyncio

from host_agent.agents.supervisor import Supervisor
from host_agent.link.account import HERE, Account, HostWasRevoked
from host_agent.mail.ledger import Ledger
from host_agent.mail.message import Message, Stage
from host_agent.mail.receiving.sequencer import Sequencer
from host_agent.mail.states import Happening, MessageState
from host_agent.store.arrears import Arrears
from host_agent.store.events import EventLog
from shared import limits
from shared.status import UNDER_WAY, Reason


class Withdrawals:
    def __init__(
        self, ledger: Ledger, sequencer: Sequencer, supervisor: Supervisor, account: Account, events: EventLog
    ) -> None:
        self._ledger = ledger
        self._sequencer = sequencer
        self._supervisor = supervisor
        self._account = account
        self._arrears = Arrears("the end of withdrawn messages")
        events.listen_and_write(HostWasRevoked, lambda _: self._arrears.write(self.enforce_revocations))

    def withdraw(self, message: Message, reason: Reason) -> None:
        """End it now if that is certain to be true. Otherwise ask whoever has it, and let them decide."""
        if message.status not in UNDER_WAY:
            return
        if message.submission or (message.is_outbound and message.stage is not Stage.NEW):
            self._ledger.note(message.id, withdrawn=reason)
            if message.submission and (driver := self._supervisor.running(message.receiver.id)):
                driver.withdraw(message.submission)
                self._give_up_later(message.id)
            return
        with self._ledger.transaction():
            self._ledger.record(message.id, Happening.WITHDRAWN, reason)
            self._sequencer.advance(message)

    def catch_up(self) -> None:
        for message in self._ledger.at_stage(Stage.AT_GATE):
            if message.withdrawn:
                self._give_up_later(message.id)
        self.enforce_revocations()

    def enforce_revocations(self) -> None:
        """What the relay still holds for a revoked host is left to the outbox, which asks how it ended."""
        shut_out = self._account.is_revoked(HERE)
        with self._ledger.transaction():
            # Newest first, so that ending one lets no later one through.
            for listed in reversed(self._ledger.at_stage(*Stage)):
                message = self._ledger[listed.id]  # ending another may have moved it on
                other = message.receiver.host if message.is_outbound else message.sender.host
                if not message.stage or other == HERE or not (shut_out or self._account.is_revoked(other)):
                    continue
                if message.is_inbound or message.stage is Stage.NEW:
                    self.withdraw(message, Reason.HOST_REVOKED)
                elif shut_out or message.stage is Stage.AT_RECEIVER or self._is_stranger(other):
                    self._ledger.record(message.id, Happening.RECEIVER_CUT_OFF)

    def _give_up_later(self, id: str) -> None:
        patience = limits.CANCEL_PATIENCE / limits.SECOND
        asyncio.get_running_loop().call_later(patience, self._arrears.write, self._give_up, id)

    def _give_up(self, id: str) -> None:
        """The agent neither takes it nor gives it back. It keeps its submission, whose end settles it."""
        if (message := self._ledger.get(id)) and MessageState.of(message) is MessageState.GOING_IN:
            self._ledger.record(id, Happening.WITHDRAWAL_TIMED_OUT, message.withdrawn)

    def _is_stranger(self, host: str) -> bool:
        """It joined in a history that a repair has left behind, so the relay knows nothing of it."""
        return host not in self._account.roster.members
