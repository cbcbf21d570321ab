"""The relay's rules for a new roster entry, whoever brings it."""

from relay.connection.context import Context
from relay.errors import Refused, own_revocation, roster_behind
from shared import limits
from shared.codec import Malformed
from shared.roster import Entry, HostAdded, HostRevoked, Invite, InviteOpened, Roster, read_entry

_GET_ANOTHER = "Run `longwire invite` on an enrolled host for a new one."


async def append(context: Context, account: str, position: int, raw: bytes, by: str = "") -> bool:
    """Whether `raw` is now at `position`. False means that another entry is."""
    now = await context.backend.now()
    while True:
        roster = await context.rosters.read(account)
        if position > len(roster):
            raise roster_behind(len(roster))
        if position < len(roster):
            return roster.entries[position] == raw
        if by and not roster.is_active(by):
            raise own_revocation()
        _check_news(roster, raw, now)
        if await store(context, account, roster, raw, by, context.quota["hosts"]):
            return True


async def store(
    context: Context, account: str, roster: Roster, raw: bytes, by: str = "", most_hosts: int | None = None
) -> bool:
    """Add `raw` if the log in Redis is still `roster`."""
    entry = check(roster, raw)
    stored = await context.rosters.append(account, roster, raw, by, most_hosts)
    if stored and isinstance(entry, HostRevoked):
        context.sweeper.sweep_soon(account)
    return stored


def read(raw: bytes) -> Entry:
    """Parse an entry without verifying it."""
    try:
        return read_entry(raw)
    except Malformed as error:
        raise invalid_entry(error) from None


def check(roster: Roster, raw: bytes) -> Entry:
    try:
        return roster.check(raw)
    except Malformed as error:
        raise invalid_entry(error) from None


def check_invite(invite: Invite | None, now: int) -> None:
    if invite is None:
        raise Refused("invalid_token", f"This relay does not know that token. {_GET_ANOTHER}")
    if invite.state == "used":
        raise Refused("invalid_token", f"That token has already been used. {_GET_ANOTHER}")
    # Expiry is checked first, because the inviter also cancels an invite that has expired.
    if invite.expires <= now:
        raise Refused("invalid_token", f"That token has expired. {_GET_ANOTHER}")
    if invite.state == "cancelled":
        raise Refused("invalid_token", f"That token has been cancelled. {_GET_ANOTHER}")


def invalid_entry(why: object) -> Refused:
    return Refused("not_allowed", f"The roster can't take that entry: {why}.")


def _check_news(roster: Roster, raw: bytes, now: int) -> None:
    """The checks that depend on the time, or have an error code of their own. A restored entry skips them."""
    entry = read(raw)
    if isinstance(entry, HostAdded):
        check_invite(roster.invites.get(entry.invite or ""), now)
        if roster.has_name(entry.name):
            raise Refused(
                "name_taken", f"A host of this account is already named {entry.name}. Choose another --name."
            )
    if isinstance(entry, InviteOpened) and entry.expires > now + limits.MAX_INVITE_TTL + limits.CLOCK_SKEW:
        raise invalid_entry(f"an invite lasts at most {limits.MAX_INVITE_TTL // limits.DAY} days")
