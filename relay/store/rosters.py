"""Each account's signed log: reading it through a cache, and compare-and-append."""

import asyncio
from collections import OrderedDict

from relay.errors import Refused, account_removed
from relay.store import keys
from relay.store.line import Argument, Caller
from relay.store.scripts import Script
from shared import limits
from shared.roster import HostAdded, HostRevoked, Roster, read_entry

_APPEND = Script("append")


class _Copy:
    def __init__(self) -> None:
        self.roster = Roster()
        self.counted = 0  # of its entries, towards the cache's size
        self.updating = asyncio.Lock()


class Rosters:
    """The cache only saves verifying signatures again: every read is checked against Redis."""

    def __init__(self, line: Caller) -> None:
        self._line = line
        self._copies: OrderedDict[str, _Copy] = OrderedDict()
        self._size = 0

    async def read(self, account: str) -> Roster:
        """Empty for an unknown account. Others share it, so don't change it; it may grow at any `await`."""
        copy = self._copies.setdefault(account, _Copy())
        self._copies.move_to_end(account)
        try:
            async with copy.updating:
                copy.roster = await self._updated(account, copy.roster)
        finally:
            if self._copies.get(account) is copy:
                self._count(account, copy)
        return copy.roster

    async def append(
        self, account: str, roster: Roster, raw: bytes, by: str = "", most_hosts: int | None = None
    ) -> bool:
        """Add an entry that `roster` has just checked. False if the log has moved on, or `by` is revoked.

        Without `most_hosts` no quota applies. A restored log that one cut short would lack its revocations.
        """
        entry = read_entry(raw)
        args: dict[str, Argument] = {
            "position": len(roster),
            "previous": roster.entries[-1] if roster else b"",
            "entry": raw,
            "by": by,
            "account_hosts": "" if most_hosts is None else most_hosts,
            "added": entry.keys.host_id if isinstance(entry, HostAdded) else "",
            "revoked": entry.host if isinstance(entry, HostRevoked) else "",
        }
        if not roster:
            await self._enlist(account)
        outcome: bytes = await _APPEND.run(self._line, account, args)
        if outcome == b"removed":
            raise account_removed()
        if outcome == b"full":
            raise Refused(
                "host_limit",
                "The account has all the hosts that this relay allows. Revoke one, or ask the operator.",
            )
        if not roster:
            await self._enlist(account)  # a sweep may have struck it off while it had no keys
        return outcome == b"stored"

    async def use_ticket(self, signup: str, account: str) -> bool:
        """False if it has made another account. The mark outlasts any ticket."""
        key = keys.ticket(signup)
        await self._line.call("SET", key, account, "NX", "PX", limits.MAX_TICKET_TTL + limits.CLOCK_SKEW)
        return bool(await self._line.call("GET", key) == account.encode())

    async def _enlist(self, account: str) -> None:
        if await self._line.call("EXISTS", keys.of(account, "removed")):
            raise account_removed()
        await self._line.call("SADD", keys.ACCOUNTS, account)

    async def _updated(self, account: str, roster: Roster) -> Roster:
        key, last = keys.of(account, "roster"), roster.entries[-1:]
        tail = await self._line.call("LRANGE", key, len(roster) - len(last), -1)
        if tail[: len(last)] != last:
            roster, last, tail = Roster(), [], await self._line.call("LRANGE", key, 0, -1)
        for count, raw in enumerate(tail[len(last) :], 1):
            roster.append(raw)
            if count % limits.ROSTER_PAGE == 0:
                await asyncio.sleep(0)  # a long log takes a second to verify
        return roster

    def _count(self, account: str, copy: _Copy) -> None:
        self._size += len(copy.roster) - copy.counted
        copy.counted = len(copy.roster)
        if not copy.roster:  # anyone may ask for any account
            del self._copies[account]
        while self._size > limits.CACHED_ENTRIES:
            self._size -= self._copies.popitem(last=False)[1].counted
