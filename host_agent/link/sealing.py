"""Sealing envelopes for other hosts, and deciding whether one that arrived can be believed."""

import asyncio
from typing import Literal

from host_agent.link.account import Account, RosterChanged
from host_agent.link.connection import Connection
from host_agent.link.incidents import Incidents
from shared import envelope, limits
from shared.codec import Bytes, Malformed
from shared.envelope import Header
from shared.keys import Purpose
from shared.roster import Head

Refusable = Literal["an envelope", "a message", "a call", "a record"]


class Sealer:
    def __init__(self, account: Account, incidents: Incidents) -> None:
        self._account = account
        self._incidents = incidents
        self._doubted: dict[str, Head] = {}
        self._doubted_on: Connection | None = None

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
        """Open an envelope, or return None if it must be ignored. This never waits for the relay."""
        try:
            if len(data) > limits.CHUNK:
                header, payload = await asyncio.to_thread(self.open_now, purpose, data)
            else:
                header, payload = self.open_now(purpose, data)
        except Malformed as error:
            self.report("a call" if purpose is Purpose.CALL else "an envelope", error)
            return None
        return (header, payload) if self.trusts(connection, header) else None

    def trusts(self, connection: Connection, header: Header) -> bool:
        """A sender is trusted only if this host has all of its roster, which may include a revocation.

        A relay pushes roster entries before anything that was sealed under them.
        """
        if self._account.is_revoked(header.sender):
            return False
        roster, name = self._account.roster, self._account.name_of(header.sender)
        if roster.accounts_for(header.head):
            self._doubted.pop(header.sender, None)
            return True
        self._doubted[header.sender], self._doubted_on = header.head, connection
        if roster.contradicts(header.head):
            self._incidents.report(
                "roster_forked",
                f"{name} holds another history of this account, so nothing from it is accepted. "
                "Run `longwire repair`.",
            )
        else:
            self._incidents.report(
                "roster_withheld",
                f"{name} knows of roster entries that the relay doesn't give this host, "
                "so nothing from it is accepted.",
            )
        return False

    def dissenters(self) -> list[str]:
        """The hosts whose latest envelope was sealed under a roster that this host doesn't have."""
        return [host for host in self._doubted if not self._account.is_revoked(host)]

    def report(self, what: Refusable, why: Malformed) -> None:
        sort = f"refused_{what.split()[-1]}"
        self._incidents.report("refused", f"Refused {what} from the relay: {why}.", sort)

    def roster_changed(self, _: RosterChanged) -> None:
        """Reconnect when a doubted sender can be trusted, so that the relay pushes its envelopes again."""
        cleared = [host for host, head in self._doubted.items() if self._account.roster.accounts_for(head)]
        for host in cleared:
            del self._doubted[host]
        if cleared and self._doubted_on:
            self._doubted_on.drop()
