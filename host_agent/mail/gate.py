"""The messages that wait for a receiver on this host: which may go next, and how each try ended."""

from collections.abc import Iterable, Iterator

from host_agent.agents.driver import Outcome
from host_agent.agents.registry import Registry
from host_agent.agents.supervisor import Supervisor
from host_agent.mail.ledger import Ledger
from host_agent.mail.message import HANDOVER, Message, Stage
from host_agent.mail.waiters import Waiters
from shared.status import Reason, Status


class Gate:
    def __init__(self, ledger: Ledger, waiters: Waiters, registry: Registry, supervisor: Supervisor) -> None:
        self._ledger = ledger
        self._waiters = waiters
        self._registry = registry
        self._supervisor = supervisor

    def next_for(self, receiver: str) -> Iterator[Message]:
        """In order, leaving out what is on its way in already and whatever its sender sent after it."""
        busy = set()
        for message in self._ledger.at_gate(receiver):
            if message.submission:
                busy.add(message.sender.address)
            elif message.sender.address not in busy and not self._is_awaited(message):
                yield message

    def begin(self, messages: Iterable[Message], submission: str = HANDOVER) -> list[str]:
        """Recorded first, so that after a crash nobody takes them for untouched."""
        with self._ledger.transaction():
            return [self._ledger.change(message.id, submission=submission).id for message in messages]

    def finish(self, ids: Iterable[str], outcome: Outcome) -> None:
        with self._ledger.transaction():
            for id in ids:
                # A reply may have settled it meanwhile.
                if (message := self._ledger.get(id)) and message.stage is Stage.AT_GATE:
                    self._finish(message, outcome)

    def abandon_handovers(self) -> None:
        """An earlier daemon gave these to a command, and never heard whether it printed them."""
        waiting = self._ledger.at_stage(Stage.AT_GATE)
        self.finish([message.id for message in waiting if message.submission == HANDOVER], Outcome.UNKNOWN)

    def _finish(self, message: Message, outcome: Outcome) -> None:
        if outcome is Outcome.TAKEN:
            card = self._registry.get(message.receiver.id)
            self._ledger.settle(message.id, Status.DELIVERED, turn=card.current_turn if card else None)
            if card:
                self._supervisor.prompted(card.id)
        elif outcome is Outcome.UNKNOWN:
            self._ledger.settle(message.id, Status.UNCONFIRMED, Reason.INTERRUPTED)
        elif message.withdrawn:
            self._ledger.settle(message.id, Status.NOT_DELIVERED, message.withdrawn)
        else:
            self._ledger.change(message.id, submission=None)

    def _is_awaited(self, message: Message) -> bool:
        """A first reply goes to the command that waits for it, and is not typed as well."""
        if message.reply_to is None or not self._waiters.wants_reply_to(message.reply_to):
            return False
        return self._ledger[message.reply_to].reply == message.id
