"""Redis as one logged-in host uses it: its presence, its epoch, and scripts that first check its session."""

import asyncio
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from typing import Any
from weakref import WeakValueDictionary

from msgspec import Struct

from relay import metrics
from relay.errors import Dismissed, Refused, account_removed, other_copy, own_revocation, reconnect
from relay.quota import Quota
from relay.store import keys
from relay.store.backend import Backend
from relay.store.redis_connection import Argument
from relay.store.scripts import Script
from shared import limits
from shared.names import new_id
from shared.wire import HostPresence, Login, Mark

_LOGIN = Script("login")
_LOOK = Script("look")
_LEAVE = Script("leave")
_STAMP = Script("stamp")


class HighestTicks:
    """The highest tick that this replica has seen of each account. A lower one means lost writes."""

    def __init__(self) -> None:
        self._ticks: OrderedDict[str, int] = OrderedDict()

    def get(self, account: str) -> int:
        return self._ticks.get(account, 0)

    def note(self, account: str, tick: int) -> None:
        self._ticks[account] = tick
        self._ticks.move_to_end(account)
        if len(self._ticks) > limits.CACHED_TICKS:
            self._ticks.popitem(last=False)


class AccountSlots:
    """Limits each account's scripts in flight. Redis serves in order, so a flood would delay the others."""

    def __init__(self) -> None:
        self._accounts: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    def of(self, account: str) -> asyncio.Semaphore:
        return self._accounts.setdefault(account, asyncio.Semaphore(limits.ACCOUNT_REQUESTS))


class AccountView(Struct):
    tick: int
    roster_length: int
    has_packets: bool
    hosts: dict[str, HostPresence]


class HostStore:
    def __init__(
        self, backend: Backend, ticks: HighestTicks, login: Login, quota: Quota, slots: asyncio.Semaphore
    ) -> None:
        self.shard = backend.holding(login.account)
        self.quota = quota  # the relay's default; the scripts read the account's own from Redis
        self.account = login.account
        self.host = login.host
        self.session = new_id()
        self.epoch = ""
        self.tick = 0
        self._ticks = ticks
        self._login = login
        self._own_keys = {"packets": f"packets:{self.host}", "order": f"order:{self.host}"}
        self._slots = slots

    async def log_in(self) -> Mark | None:
        """Log in, in place of any earlier session, and begin a new epoch if writes may have been lost."""
        shard, spare, marks = self.shard, new_id(), self._login.marks
        args: dict[str, Argument] = {
            "instance": self._login.instance,
            "seen_epoch": self._login.epoch,
            "seen_tick": self._login.tick,
            "spare_epoch": spare,
            "run": shard.server.run_id,
            "durable": int(shard.server.durable),
            "connected_since": shard.since,
            "lease": limits.PRESENCE_LEASE,
            "oldest_count": "" if marks is None else marks[0].count if marks else 0,
            "yields": int(self._login.yields),
        }
        await shard.record_runs(self.account)
        epoch, mark = await self.run(_LOGIN, args, more_args=list(map(_format_mark, marks or ())))
        self.epoch = epoch.decode()
        if self.epoch == spare:
            metrics.epochs.inc()
            await shard.record_runs(self.account)
        return _parse_mark(mark)

    async def look(self) -> AccountView:
        """Who is online, and whether anything else has changed. It also renews this host's lease."""
        length, packets, *found = await self.run(_LOOK, {"lease": limits.PRESENCE_LEASE})
        hosts = {host.decode(): HostPresence(seen, session.decode() or None) for host, seen, session in found}
        return AccountView(self.tick, length, bool(packets), hosts)

    async def stamp(self, mark: Mark) -> None:
        await self.run(_STAMP, {"stamp": _format_mark(mark)})

    async def leave(self) -> None:
        args = {"host": self.host, "session": self.session}
        await _LEAVE.run(self.shard.connection, self.account, args, self._own_keys)

    async def run(
        self,
        script: Script,
        args: Mapping[str, Argument] = {},
        named_keys: Mapping[str, str] = {},
        more_keys: Sequence[str] = (),
        more_args: Sequence[Argument] = (),
    ) -> list[Any]:
        """Run a script as this host. Raises `Dismissed` if the session may not go on."""
        async with self._slots:
            identity: dict[str, Argument] = {
                "host": self.host,
                "session": self.session,
                "epoch": self.epoch,
                "highest_tick": self._ticks.get(self.account),
            }
            verdict, detail, *results = await script.run(
                self.shard.connection,
                self.account,
                {**identity, **args},
                {**self._own_keys, **named_keys},
                more_keys,
                more_args,
            )
        if verdict != b"ok":
            raise self._dismissal(verdict, detail)
        # Answers come in order, so the latest tick is the highest, unless a new epoch has replaced it.
        self.tick = detail
        self._ticks.note(self.account, detail)
        return list(results)

    def key(self, name: str) -> str:
        return keys.of(self.account, name)

    def _dismissal(self, verdict: bytes, detail: bytes) -> Refused:
        if verdict == b"copy":
            return other_copy(_parse_mark(detail))
        if verdict == b"revoked":
            return own_revocation()
        if verdict == b"removed":
            return Dismissed("account_removed", account_removed().message)
        if verdict == b"lost":
            return reconnect("The relay may have lost data.")
        if detail.decode() == self._login.instance:
            return reconnect("A newer connection of this host has replaced this one.")
        return Dismissed("superseded", "Another daemon has logged in with this host's keys.")


def _format_mark(mark: Mark) -> str:
    return f"{mark.count} {mark.proof}"


def _parse_mark(written: bytes) -> Mark | None:
    count, _, proof = written.decode().partition(" ")
    return Mark(int(count), proof) if written else None
