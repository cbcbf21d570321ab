"""A share's place at the relay: open while its token is, then pinned to whoever used that, or closed."""

from host_agent.agents.shares import Share, Shares
from host_agent.base.clock import now
from host_agent.link.account import Account
from host_agent.link.connection import Connection
from host_agent.link.retry import insist
from shared import wire
from shared.codec import Malformed
from shared.sharing import feed_for, open_claim


class Offers:
    def __init__(self, shares: Shares, account: Account) -> None:
        self._shares = shares
        self._account = account

    async def ask_after(self, connection: Connection, share: Share) -> None:
        """Ask the relay about a share. It remembers an end too, which a restored backup may not."""
        expires = share.expires if share.state == "offered" else 0
        place = await insist(connection, wire.Offer(share.id, expires), wire.Offered)
        if share != self._shares.get(share.id) and not place.closed:
            return
        if place.closed or (expires and not place.claim and expires <= now()):
            self._shares.end(self._shares.get(share.id) or share)
        elif expires and place.claim:
            self._pin(share, place.claim)

    async def close(self, connection: Connection, share: Share) -> None:
        """Close a share for good, and delete all that this host has told the other account."""
        await insist(connection, wire.Offer(share.id, close=True), wire.Offered)
        if share.account:
            await insist(connection, wire.Publish(feed_for(share.account, share.id), [], reset=True), wire.Ok)

    def _pin(self, share: Share, sealed: bytes) -> None:
        try:
            claim = open_claim(share.seed, sealed)
        except Malformed:
            claim = None
        if claim and claim.account != self._account.roster.account:
            user = self._shares.name_for(claim.account, claim.user)
            self._shares.move(share, state="waiting", account=claim.account, user=user, seed=b"", time=now())
        else:
            self._shares.end(share)
