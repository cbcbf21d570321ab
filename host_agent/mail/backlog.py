"""How many unfinished messages each sender on this host has, kept in memory so that quotas are cheap."""

from collections import Counter
from functools import partial

from host_agent.mail.long_bodies import WHOLE_LENGTH
from host_agent.mail.message import Message
from host_agent.store.database import Database

Key = tuple[str, str | None]  # a sender, and one of its receivers or all of them


class SenderBacklog:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.messages: Counter[Key] = Counter()
        self.bytes: Counter[Key] = Counter()
        for row in database.execute(
            f"SELECT sender, receiver, count(*), sum({WHOLE_LENGTH}) FROM messages INDEXED BY messages_lane"
            " JOIN bodies ON message = number WHERE stage IS NOT NULL AND sender LIKE 'here/%' GROUP BY 1, 2"
        ):
            self._add(*row)

    def follow(self, before: Message | None, after: Message | None) -> None:
        """Count a change of a message. Call this inside the transaction that makes it."""
        step = sum(sign for sign, each in ((-1, before), (1, after)) if each and each.stage)
        if step and (message := before or after) and not message.is_inbound:
            add = partial(self._add, message.sender.address, message.receiver.address)
            add(step, step * message.size)
            self._database.on_rollback(partial(add, -step, -step * message.size))

    def _add(self, sender: str, receiver: str, messages: int, size: int) -> None:
        for key in ((sender, receiver), (sender, None)):
            self.messages[key] += messages
            self.bytes[key] += size
            if not self.messages[key]:
                del self.messages[key], self.bytes[key]
