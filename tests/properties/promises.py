"""The four promises, judged by what the agents really took and by every status that a host showed."""

from collections import Counter
from dataclasses import dataclass, field

from shared.status import UNDER_WAY, Reason, Status
from tests.properties.world import Host


class Broken(AssertionError):
    def __init__(self, promise, why):
        super().__init__(f"{promise}: {why}")
        self.promise = promise


@dataclass
class Sent:
    """A message that its host accepted. Its body holds its number."""

    number: int
    id: str
    sender: Host
    receiver: Host
    shown: list = field(default_factory=list)  # each status at the sender, with its reason
    refused: bool = False  # its receiver has called it not delivered

    @property
    def status(self):
        return self.shown[-1][0]

    @property
    def is_typed(self):
        return self.number in self.receiver.agent.typed

    def __str__(self):
        story = " > ".join(f"{status}{f' ({reason})' if reason else ''}" for status, reason in self.shown)
        return f"message {self.number} from {self.sender.name} to {self.receiver.name} [{story}]"

    def show(self, message):
        if self.shown[-1:] != [(message.status, message.reason)]:
            self.shown.append((message.status, message.reason))


class Promises:
    def __init__(self, hosts):
        self.sent = {}
        self.revoked = None
        self.data_was_lost = False
        self._hosts = hosts

    def check(self):
        self._read_statuses()
        for host in self._hosts:
            self._check_typing(host)
        for sent in self.sent.values():
            statuses = [status for status, _ in sent.shown]
            if sent.is_typed and (Status.NOT_DELIVERED in statuses or sent.refused):
                raise Broken('"not delivered" is true', f"{sent} was typed")
            if {Status.DELIVERED, Status.REPLIED} & set(statuses) and not sent.is_typed:
                raise Broken("nothing is lost", f"{sent} was never typed")
            is_held = not sent.receiver.process.alive or sent.receiver.mail.ledger.get(sent.id)
            if Status.COLLECTED in statuses and not is_held:
                raise Broken("nothing is lost", f"{sent} is not on its receiver's disk")

    def check_at_rest(self):
        """Once the faults have stopped and every deadline has passed."""
        self.check()
        for sent in self.sent.values():
            status, reason = sent.shown[-1]
            if status in UNDER_WAY:
                raise Broken("nothing is lost", f"{sent} never ended")
            if status is Status.UNCONFIRMED and not self._is_excused(sent, reason):
                raise Broken("nothing is lost", f"no fault explains {sent}")

    def _is_excused(self, sent, reason):
        if sent.number in sent.receiver.agent.doubted or self.revoked in (sent.sender, sent.receiver):
            return True
        # Had it been typed, its receipt would have settled it.
        return reason is Reason.RELAY_LOST_DATA and self.data_was_lost and not sent.is_typed

    def _read_statuses(self):
        for host in self._hosts:
            for message in host.history:
                if (sent := self.sent.get(message.id)) and host is sent.sender:
                    sent.show(message)
                elif sent:
                    sent.refused |= message.status is Status.NOT_DELIVERED
            host.history.clear()
        for sent in self.sent.values():
            if sent.sender.process.alive:
                if not (stored := sent.sender.mail.ledger.get(sent.id)):
                    raise Broken("nothing is lost", f"{sent} is not on its sender's disk")
                sent.show(stored)

    def _check_typing(self, host):
        typed = host.agent.typed
        if twice := [number for number, times in Counter(typed).items() if times > 1]:
            raise Broken("never twice", f"{host.name} took {twice} again")
        for sender in self._hosts:
            lane = {sent.number for sent in self.sent.values() if sent.sender is sender}
            if (order := [number for number in typed if number in lane]) != sorted(order):
                raise Broken("in order", f"{host.name} took {order} from {sender.name}")
