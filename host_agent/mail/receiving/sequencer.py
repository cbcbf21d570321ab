"""Putting another host's messages in the order in which they were sent, whatever the relay did."""

from host_agent.access.policy import Policy
from host_agent.agents.registry import Registry
from host_agent.base.clock import Alarm, now
from host_agent.mail.ledger import Ledger
from host_agent.mail.message import Message, Stage
from host_agent.mail.replies import is_real_reply
from host_agent.mail.states import Happening
from shared.status import MessageKind, Reason, Status


class Sequencer:
    def __init__(self, ledger: Ledger, registry: Registry, policy: Policy) -> None:
        self._ledger = ledger
        self._registry = registry
        self._policy = policy
        self._gap_expires = Alarm()

    async def close_gaps(self) -> None:
        """Stop waiting for predecessors that can no longer arrive."""
        while True:
            waiting = self._ledger.at_stage(Stage.ORDERING)
            for lane in {(each.sender.address, each.receiver.address): each for each in waiting}.values():
                self.advance(lane)
            await self._gap_expires.wait()

    def advance(self, lane: Message) -> None:
        """Let through every message of this one's lane whose turn has come."""
        with self._ledger.transaction():
            while message := self._ledger.first_in_lane(lane, Stage.CLAIMING, Stage.ORDERING):
                if message.stage is Stage.CLAIMING:
                    return
                was_skipped = message.seq <= self._ledger.lane_seq(message)
                if not was_skipped and self._follows_gap(message):
                    self._gap_expires.set(message.after_deadline)
                    return
                if not was_skipped:
                    self._ledger.move_lane_to(message)
                self._release(message, Reason.EXPIRED if was_skipped else self._refusal(message))

    def _follows_gap(self, message: Message) -> bool:
        if message.after is None or message.after_deadline <= now():
            return False
        return self._ledger.get(message.after) is None

    def _release(self, message: Message, refusal: Reason | None) -> None:
        if message.status is not Status.COLLECTED:
            self._ledger.record(message.id, Happening.TURN_CAME)
        elif refusal:
            self._ledger.record(message.id, Happening.REFUSED, refusal)
        else:
            self._ledger.record(message.id, Happening.TURN_CAME, at_gate_since=now())

    def _refusal(self, message: Message) -> Reason | None:
        """The sender checked all this too, but by a card that may have been old."""
        if message.receiver.is_person:
            return None
        card = self._registry.get(message.receiver.id)
        if card is None or card.stopped:
            return Reason.AGENT_GONE
        if not is_real_reply(self._ledger, message) and not self._policy.may_message(message.sender, card):
            return Reason.NOT_ALLOWED
        from_creator = self._registry.setup(card.id).creator == message.sender.address and not card.is_shell
        return (
            None if card.inbox or (message.kind is MessageKind.CREATED and from_creator) else Reason.NO_INBOX
        )
