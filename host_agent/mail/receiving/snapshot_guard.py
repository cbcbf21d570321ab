"""Mail that has waited may be in a snapshot, and another copy of this host may have typed it since."""

from host_agent.base.clock import now
from host_agent.link.clone_guard import CloneGuard
from host_agent.mail.ledger import Ledger
from host_agent.mail.message import Message, Stage
from host_agent.mail.states import Happening
from shared import limits


class SnapshotGuard:
    """What waited when the first daemon began after a boot, or in a copied home. It needs the relay."""

    def __init__(self, ledger: Ledger, clone_guard: CloneGuard) -> None:
        self._ledger = ledger
        self._clone_guard = clone_guard
        self._ids: set[str] = set()
        if clone_guard.is_unconfirmed:
            waiting = ledger.at_stage(Stage.ORDERING, Stage.AT_GATE)
            self._ids = set(clone_guard.inherit([each.id for each in waiting if not each.receiver.is_person]))
        ledger.listen(lambda message: None if message.stage else clone_guard.move_on())

    def holds(self, message: Message) -> bool:
        return message.id in self._ids and self._clone_guard.is_unconfirmed

    def must_ask(self, message: Message) -> bool:
        """One that has only just come goes in at once, so that no quick message waits for the relay."""
        is_fresh = 0 <= now() - message.at_gate_since < limits.FRESH_MAIL
        return (self._clone_guard.is_unconfirmed or not is_fresh) and self._clone_guard.can_ask

    async def confirm(self) -> None:
        await self._clone_guard.confirm()

    async def give_way(self, receiver: str) -> None:
        """With the relay out of reach, a new message ends its sender's held ones, which it may not pass."""
        if self._clone_guard.is_unconfirmed:
            await self._clone_guard.confirm()
        if not self._clone_guard.is_unconfirmed:
            return
        waiting = list(self._ledger.at_gate(receiver))
        senders = {message.sender.address for message in waiting if not self.holds(message)}
        for message in filter(self.holds, waiting):
            if message.sender.address in senders and not message.submission:
                self._ledger.record(message.id, Happening.DOUBTED)
