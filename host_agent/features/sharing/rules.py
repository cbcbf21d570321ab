"""Which shares this host takes part in, which it must end, and when it forgets them."""

from collections.abc import Callable

from host_agent.agents.shares import Share, Shares
from host_agent.features.notes.records import NoteText
from host_agent.link.account import Account
from host_agent.link.permissions import HostPermissions
from host_agent.link.tables import Table
from host_agent.store.follow_ups import FollowUp
from shared import limits

ADOPT_WRITERS = FollowUp("adopt_note_writers", str, "keep who wrote in a revoked host's notes")


class ShareRules:
    def __init__(
        self, shares: Shares, account: Account, permissions: HostPermissions, note_texts: Table[NoteText]
    ) -> None:
        self._shares = shares
        self._account = account
        self._permissions = permissions
        self._note_texts = note_texts

    def may_tell(self, share: Share) -> bool:
        """Sharing hands out this host's data, so the host that arranged it must have control of this one."""
        own = self._shares.table.get(share.id)
        return own is not None and share.role != "viewer" and self._permissions.lets(own.made_host, "control")

    def being_told(self) -> list[Share]:
        return [share for share in self._shares.all().values() if share.is_live and self.may_tell(share)]

    def review(self, *, is_up_to_date: bool) -> None:
        """Copy each share's furthest state to this host's row, and end those that must not go on."""
        shares = self._shares.all()
        backed = {row.id for row in self._shares.table if self._permissions.lets(row.host, "control")}
        for share in shares.values():
            is_orphan = share.via and not (share.via in shares and shares[share.via].is_live)
            is_exposed = share.state == "offered" and self._is_exposed(share, is_up_to_date)
            if (share.is_live and is_orphan) or is_exposed:
                self._shares.end(share)
            elif self._shares.table.get(share.id) or (share.id in backed and share.state != "ended"):
                self._shares.move(share)

    def adopt_writers(self, revoked: str) -> None:
        """A note goes on naming the other people who wrote in it, though the host that knew is revoked."""
        for row in self._shares.writers.of_host(revoked):
            for user in row.users:
                self._shares.note_writer(row.task, row.id, user)

    def prune(self, before: int, is_open: Callable[[str], bool]) -> None:
        """An ended share is kept while others are still in its Task, since they must be told who left."""
        shares = self._shares.all()
        in_use = {share.task for share in shares.values() if share.state != "ended"}
        ended = [share for share in reversed(shares.values()) if share.state == "ended"]
        for rank, share in enumerate(ended):
            is_known = all(row.state == "ended" for row in self._shares.table if row.id == share.id)
            is_old = rank >= limits.ENDED_SHARES or (share.time < before and share.task not in in_use)
            if is_old and is_known and not (is_open(share.id) or self._shares.is_pending(share.id)):
                self._shares.table.remove(share.id)
        notes = {row.id for row in self._note_texts}
        for row in self._shares.writers.own():
            if row.id not in notes:
                self._shares.writers.remove(row.id)

    def _is_exposed(self, offer: Share, is_up_to_date: bool) -> bool:
        """Whether a host that knew its token has been revoked, even if the relay has yet to record that."""
        roster = self._account.roster
        is_recorded = is_up_to_date and offer.revocations != len(roster.revoked())
        return is_recorded or any(map(roster.is_active, self._account.denied))
