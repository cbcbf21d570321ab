"""Taking back roster entries that Redis has lost, and only those."""

from relay.connection import appending
from relay.connection.context import Context
from relay.errors import Refused, roster_behind, roster_forked
from relay.store import keys
from shared.roster import HostAdded, InviteOpened, Roster, entry_hash, read_entry


class Restorer:
    """Restores for one connection, which has shown only an admission. A revoked host still has one too."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._trusted: set[str] = set()
        self._lost_invites: set[str] = set()

    def trust(self, account: str) -> None:
        """Note that the connection has proved to be a host of that account."""
        self._trusted.add(account)

    async def put(self, account: str, position: int, raw: bytes) -> None:
        while len(roster := await self._context.rosters.read(account)) == position:
            await self._refuse_late_join(account, roster, raw)
            stored = await appending.store(self._context, account, roster, raw)
            if stored and isinstance(read_entry(raw), InviteOpened):
                self._lost_invites.add(entry_hash(raw))
        if len(roster) < position:
            raise roster_behind(len(roster))
        if roster.entries[position] != raw:
            raise roster_forked()

    async def _refuse_late_join(self, account: str, roster: Roster, raw: bytes) -> None:
        """Refuse a stranger's join on an invite that Redis saw expire unused: it may have been made since."""
        entry = appending.read(raw)
        if not isinstance(entry, HostAdded) or account in self._trusted or entry.invite in self._lost_invites:
            return
        invite, backend = roster.invites.get(entry.invite or ""), self._context.backend
        is_expired = invite and invite.expires <= await backend.now()
        # An account with no epoch has had no login, so it is still being restored into an empty Redis.
        if is_expired and await backend.call("HEXISTS", keys.of(account, "state"), "epoch"):
            raise Refused(
                "not_allowed",
                "The relay has no record that this invite was used before it expired. Start another host "
                "of the account, which restores it, or enroll anew.",
            )
