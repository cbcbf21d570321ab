"""Telling the person when a Task begins or ceases to be shared, on whichever host that was arranged."""

from host_agent.agents.shares import Shares
from host_agent.link.account import HERE, Account, HostWasRevoked
from host_agent.link.pending import PendingChanged
from host_agent.store.events import EventLog


class News:
    def __init__(self, shares: Shares, account: Account, events: EventLog) -> None:
        self._shares = shares
        self._account = account
        self._events = events
        self._states = {
            id: "active" if share.user and shares.is_pending(id) else share.state
            for id, share in shares.all().items()
        }

    def listen(self) -> None:
        self._shares.table.listen(self._share_changed)
        self._events.listen_and_write(PendingChanged, lambda event: self._share_changed(event.key))
        self._events.listen_and_write(HostWasRevoked, self._host_revoked)

    def _share_changed(self, id: str) -> None:
        if self._shares.is_pending(id):
            return
        share, before = self._shares.get(id), self._states.pop(id, None)
        if share is None:
            return
        self._states[id] = share.state
        was_joined_here = share.their_role == "owner" and share.made_host == HERE
        if share.is_live and before in (None, "offered") and not was_joined_here:
            self._events.announce(
                "task_shared",
                f"The Task {share.task} is now shared with {share.user} ({share.their_role}, account "
                f"{(share.account or '')[:8]}). `longwire task unshare {share.task}` ends that.",
            )
        elif share.state == "ended" and before in ("waiting", "active"):
            self._events.announce(
                "task_unshared",
                f"The Task {share.task} is no longer shared with {share.user}. Its notes and artifacts stay.",
            )

    def _host_revoked(self, event: HostWasRevoked) -> None:
        if event.host == HERE:
            return
        for share in self._shares.all().values():
            if share.is_live and share.made_host == event.host and not share.via:
                self._events.announce(
                    "task_shared",
                    f"The Task {share.task} is still shared with {share.user}, as "
                    f"{self._account.name_of(event.host)} arranged. "
                    f"If that wasn't you, run `longwire task unshare {share.task}`.",
                )
