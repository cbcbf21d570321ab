"""The short wait of a `send` for the relay's answer."""

from contextlib import nullcontext

from host_agent.link.account import Account
from host_agent.link.relay_link import LINK, RelayLink
from host_agent.mail.ledger import Ledger
from host_agent.mail.message import Message
from host_agent.mail.sending.outbox import Outbox
from host_agent.operations.call import Call
from host_agent.store.events import EventLog
from shared.errors import LongwireError
from shared.status import Status

_RELAY_PATIENCE = 1.8


class RelayWait:
    def __init__(
        self, ledger: Ledger, outbox: Outbox, link: RelayLink, account: Account, events: EventLog
    ) -> None:
        self._ledger = ledger
        self._outbox = outbox
        self._link = link
        self._account = account
        self._events = events

    async def until_answered(self, call: Call, message: Message, *, is_new: bool) -> Message:
        """The message is safe already. This only gives its sender a more useful status."""
        if message.status is not Status.PENDING:
            return self._ledger[message.id]

        def is_decided() -> bool:
            current = self._ledger.get(message.id)
            return current is None or current.status is not Status.PENDING or self._link.problem is not None

        with self._outbox.refusable(message.id) if is_new else nullcontext():
            await call.tell({"accepted": message.id})
            await self._events.until(is_decided, message.id, LINK, timeout=_RELAY_PATIENCE)
        if current := self._ledger.get(message.id):
            return current
        raise LongwireError(
            "mailbox_full",
            f"The relay holds all that it may for {self._account.name_of(message.receiver.host)}, "
            "so nothing was queued. Send again once that host has collected its messages.",
        )
