"""Which Tasks are shared with which other accounts.

A share only ever moves forward, so each host keeps a row of the furthest that it has heard of. No share then
depends on the host that made it, and none that has ended comes back.
"""

from typing import Any, Literal

from msgspec.structs import replace

from host_agent.base.clock import now
from host_agent.link.account import HERE
from host_agent.link.pending import PendingList
from host_agent.link.tables import Row, RowChanged, Tables
from shared.names import Count, HostName, Id, Millis, Name

Role = Literal["owner", "editor", "viewer"]
State = Literal["offered", "waiting", "active", "ended"]
_STATES = ("offered", "waiting", "active", "ended")


class Share(Row, frozen=True, kw_only=True):
    """A Task's sharing between this account and one other. Every two accounts in a Task have one."""

    task: Name
    workspace: Name
    state: State
    role: Role
    their_role: Role
    account: Id | None = None  # pinned once the token has been used
    user: HostName | None = None
    made_host: str = HERE
    made_at: Millis
    time: Millis  # of its last step
    # Only the owner has these, while the share is offered.
    seed: bytes = b""
    expires: Millis = 0
    revocations: Count = 0  # in the roster; a host revoked later knew the seed
    # Only the joiner has these.
    claim: bytes = b""
    their_task: Name | None = None
    via: Id | None = None  # the share with the owner, if this one is with another joiner

    @property
    def is_live(self) -> bool:
        return self.state in ("waiting", "active")

    @property
    def while_ending(self) -> str:
        so_far = (
            f"This host has stopped sharing {self.task} with {self.user}, but the relay doesn't know yet, "
            "so your other hosts go on sharing it, and what they have published can still be read."
            if self.user
            else f"This host has withdrawn the token {self.id[:8]} for {self.task}, but the relay doesn't "
            "know yet, so your other hosts still let it in."
        )
        return f"{so_far} Keep this host on, or run `longwire task unshare` on one that is connected."


class Writers(Row, frozen=True, kw_only=True):
    """The other people whose edits of a note have come here. Its id is the note's. It outlasts the share."""

    task: Name
    users: tuple[HostName, ...]


class Shares:
    def __init__(self, tables: Tables, pending: PendingList) -> None:
        self._pending = pending
        self.table = tables.table("share", Share)
        self.writers = tables.table("writers", Writers)

    def all(self) -> dict[str, Share]:
        found = {row.id: row for row in sorted(self.table, key=_progress)}
        return dict(sorted(found.items(), key=lambda pair: (pair[1].time, pair[0])))

    def get(self, id: str) -> Share | None:
        return max((row for row in self.table if row.id == id), key=_progress, default=None)

    def before(self, change: RowChanged[Share]) -> Share | None:
        """The share as it stood before one host's row of it changed."""
        rows = [row for row in self.table if row.id == change.id and row.host != change.host]
        return max(filter(None, [*rows, change.before]), key=_progress, default=None)

    def of_task(self, task: str) -> list[Share]:
        """A Task's shares that have not ended."""
        return [share for share in self.all().values() if share.task == task and share.state != "ended"]

    def ending(self, task: str) -> list[Share]:
        """The shares that were ended here, and go on elsewhere because the relay doesn't know yet."""
        ended = (share for share in self.all().values() if share.task == task and share.state == "ended")
        return [share for share in ended if self.is_pending(share.id)]

    def is_pending(self, id: str) -> bool:
        return id in self._pending

    def role_in(self, task: str) -> Role:
        return next((share.role for share in self.of_task(task)), "owner")

    def move(self, share: Share, **changes: Any) -> Share:
        return self.table.put(replace(share, host=HERE, **changes))

    def end(self, share: Share) -> Share:
        """End a share, and erase its token's seed."""
        return self.move(share, state="ended", seed=b"", time=now())

    def withdraw(self, share: Share) -> Share:
        """End a share at the person's wish. That stays pending until the relay has closed it."""
        self._pending.add(share.id, share.while_ending)
        return share if share.state == "ended" else self.end(share)

    def note_closed(self, id: str) -> None:
        """The relay has closed the share, so its end is no longer pending."""
        self._pending.settle(id)

    def name_for(self, account: str, wanted: str) -> str:
        """People choose their own names, so one that another account has here gets a suffix."""
        known = {share.account: share.user for share in self.all().values() if share.user}
        if account in known:
            return known[account]
        return f"{wanted[:23]}-{account[:8]}" if wanted in known.values() else wanted

    def writers_of(self, task: str, note: str) -> list[str]:
        return sorted(
            {user for row in self.writers if (row.task, row.id) == (task, note) for user in row.users}
        )

    def note_writer(self, task: str, note: str, user: str) -> None:
        own = self.writers.get(note)
        self.writers.put(
            Writers(id=note, task=task, users=tuple(sorted({user, *(own.users if own else ())})))
        )


def _progress(share: Share) -> tuple[int, str, int]:
    """Orders a share's rows, so that all hosts settle on one even if a relay showed them different claims."""
    return _STATES.index(share.state), share.account or "", share.time
