"""Finding out whether the relay has a command's changes to the tables, and listing them as pending if not."""

from host_agent.link.account import HERE, Account
from host_agent.link.pending import PendingList
from host_agent.link.relay_link import RelayLink
from host_agent.link.tables import Tables, TablesPublished
from host_agent.store.follow_ups import FollowUps

_KEY = "tables"
_PATIENCE = 3.0
_UNCONFIRMED = (
    "The relay doesn't have this host's latest changes to the board, artifacts, review notes, Tasks or "
    "roles. Other hosts go by the earlier state until this one reaches it."
)


class TableConfirmation:
    def __init__(
        self, tables: Tables, account: Account, link: RelayLink, pending: PendingList, follow_ups: FollowUps
    ) -> None:
        self._tables = tables
        self._account = account
        self._link = link
        self._pending = pending
        self._follow_ups = follow_ups

    async def confirm(self) -> bool:
        """Whether the relay has all of this host's changes. If not, they show as pending until it has."""
        account = self._account
        if account.is_revoked(HERE) or not (account.peers() or account.foreign):
            return True
        await self._link.first_try(_PATIENCE)
        if not (is_confirmed := await self._tables.flush(_PATIENCE)):
            self._pending.add(_KEY, _UNCONFIRMED)
        return is_confirmed

    def hear_published(self, _: TablesPublished) -> None:
        if _KEY in self._pending:
            self._follow_ups.write_from_memory("what the relay has", self._settle)

    def _settle(self) -> None:
        if self._tables.is_published:
            self._pending.settle(_KEY)
