"""Telling the person when a Task begins or ceases to be shared, on whichever host that was arranged."""

from host_agent.agents.shares import Share, Shares
from host_agent.link.account import HERE, Account
from host_agent.link.tables import RowChanged
from host_agent.store.events import EventLog
from host_agent.store.follow_ups import FollowUp

ANNOUNCE_SHARE = FollowUp("announce_share", str, "tell you of a change in who shares a Task")
WARN_OF_SHARES = FollowUp("warn_of_shares", str, "tell you which Tasks a revoked host had shared")


class ShareNews:
    def __init__(self, shares: Shares, account: Account, events: EventLog) -> None:
        self._shares = shares
        self._account = account
        self._events = events

    def is_news(self, change: RowChanged[Share]) -> bool:
        share, before = self._shares.get(change.id), self._shares.before(change)
        if share is None:
            return False
        if share.is_live:
            was_joined_here = share.their_role == "owner" and share.made_host == HERE
            return (before is None or before.state == "offered") and not was_joined_here
        return share.state == "ended" and before is not None and before.is_live

    def announce(self, id: str) -> None:
        """An end that is pending is announced once the relay has it."""
        share = self._shares.get(id)
        if share is None or share.user is None or self._shares.is_pending(id):
            return
        if share.is_live:
            self._events.announce(
                "task_shared",
                f"The Task {share.task} is now shared with {share.user} ({share.their_role}, account "
                f"{(share.account or '')[:8]}). `longwire task unshare {share.task}` ends that.",
            )
        else:
            self._events.announce(
                "task_unshared",
                f"The Task {share.task} is no longer shared with {share.user}. Its notes and artifacts stay.",
            )

    def warn(self, revoked: str) -> None:
        for share in self._shares.all().values():
            if share.is_live and share.made_host == revoked and not share.via:
                self._events.announce(
                    "task_shared",
                    f"The Task {share.task} is still shared with {share.user}, as "
                    f"{self._account.name_of(revoked)} arranged. "
                    f"If that wasn't you, run `longwire task unshare {share.task}`.",
                )
