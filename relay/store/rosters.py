"""Each account's signed log: reading it through a cache, and compare-and-append."""

import asyncio
from collections import OrderedDict

from relay.store import keys
from relay.store.line import Argument, Caller
from relay.store.scripts import Script
from shared import limits
from shared.codec import decode_any
from shared.keys import SIGNATURE_SIZE
from shared.roster import Entry, HostAdded, HostRevoked, Roster

_APPEND = Script("append")
_CACHED = 1024


class _Copy:
    def __init__(self) -> None:
        self.roster = Roster()
        self.updating = asyncio.Lock()


class Rosters:
    """The cache only saves verifying signatures again: every read is checked against Redis."""

    def __init__(self, line: Caller) -> None:
        self._line = line
        self._copies: OrderedDict[str, _Copy] = OrderedDict()

    async def read(self, account: str) -> Roster:
        """Empty for an unknown account. Others share it, so don't change it; it may grow at any `await`."""
        copy = self._copies.setdefault(account, _Copy())
        async with copy.updating:
            roster, key = copy.roster, keys.of(account, "roster")
            last = roster.entries[-1:]
            tail = await self._line.call("LRANGE", key, len(roster) - len(last), -1)
            if tail[: len(last)] != last:
                roster, last, tail = Roster(), [], await self._line.call("LRANGE", key, 0, -1)
            for count, raw in enumerate(tail[len(last) :], 1):
                roster.append(raw)
                if count % limits.ROSTER_PAGE == 0:
                    await asyncio.sleep(0)  # a long log takes a second to verify
            copy.roster = roster
        self._copies.pop(account, None)
        if roster:
            self._copies[account] = copy
            if len(self._copies) > _CACHED:
                self._copies.popitem(last=False)
        return roster

    async def append(self, account: str, roster: Roster, raw: bytes, by: str = "") -> bool:
        """Add an entry that `roster` has just checked. False if the log has moved on, or `by` is revoked."""
        entry = parse_entry(raw)
        args: dict[str, Argument] = {
            "position": len(roster),
            "previous": roster.entries[-1] if roster else b"",
            "entry": raw,
            "by": by,
            "added": entry.keys.host_id if isinstance(entry, HostAdded) else "",
            "revoked": entry.host if isinstance(entry, HostRevoked) else "",
        }
        if not roster:
            await self._line.call("SADD", keys.ACCOUNTS, account)
        return bool(await _APPEND.run(self._line, account, args))

    async def use_ticket(self, signup: str, account: str) -> bool:
        """False if it has made another account. The mark outlasts any ticket."""
        key = keys.ticket(signup)
        await self._line.call("SET", key, account, "NX", "PX", limits.MAX_TICKET_TTL + limits.CLOCK_SKEW)
        return bool(await self._line.call("GET", key) == account.encode())


def parse_entry(raw: bytes) -> Entry:
    entry: Entry = decode_any(raw[SIGNATURE_SIZE:], Entry)
    return entry
