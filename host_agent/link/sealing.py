"""Sealing envelopes for other hosts, and deciding whether one that arrived can be believed."""

import asyncio

from host_agent.link.account import Account
from host_agent.link.connection import Connection
from host_agent.store.events import EventLog
from shared import envelope, limits, wire
from shared.codec import Bytes, Malformed
from shared.envelope import Header
from shared.keys import Purpose
from shared.roster import Head


class Sealer:
    def __init__(self, account: Account, events: EventLog) -> None:
        self._account = account
        self._events = events

    def seal(self, purpose: Purpose, payload: Bytes, *, to: str, id: str, deadline: int) -> bytes:
        roster = self._account.roster
        return envelope.seal(
            purpose,
            payload,
            sender=self._account.keys,
            receiver=roster.members[to].keys,
            id=id,
            deadline=deadline,
            head=roster.head,
        )

    def open_now(self, purpose: Purpose, data: Bytes) -> tuple[Header, bytes]:
        """Raises `Malformed` unless a host in this one's roster sealed it for this one."""
        header, _ = envelope.read_header(data)
        sender = self._account.roster.members.get(header.sender)
        if sender is None:
            raise Malformed("its sender is not in this account")
        return header, envelope.unseal(purpose, data, sender=sender.keys, receiver=self._account.keys)

    async def open(
        self, connection: Connection, purpose: Purpose, data: Bytes
    ) -> tuple[Header, bytes] | None:
        """None for what must be ignored. The sender may know of a revocation, so catch up with it first."""
        try:
            if envelope.read_header(data)[0].head.length > len(self._account.roster):
                await connection.request(wire.Sync(), wire.Ok)
            if len(data) > limits.CHUNK:
                header, payload = await asyncio.to_thread(self.open_now, purpose, data)
            else:
                header, payload = self.open_now(purpose, data)
        except Malformed as error:
            self.report("an envelope", error)
            return None
        trusted = not self._account.is_revoked(header.sender) and self._agrees(header.sender, header.head)
        return (header, payload) if trusted else None

    def report(self, what: str, why: Malformed) -> None:
        self._events.announce("refused", f"Refused {what} from the relay: {why}.")

    def _agrees(self, host: str, head: Head) -> bool:
        name = self._account.name_of(host)
        if self._account.roster.contradicts(head):
            self._events.announce(
                "roster_forked",
                f"{name} holds another history of this account, so nothing from it is accepted.",
            )
        elif head.length > len(self._account.roster):
            self._events.announce(
                "roster_withheld",
                f"{name} knows of roster entries that the relay doesn't give this host, "
                "so nothing from it is "
                "accepted.",
            )
        else:
            return True
        return False
