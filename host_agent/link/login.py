"""Logging in, and first giving the relay back a roster that it has lost."""

from collections.abc import Callable

from host_agent.link.connection import Connection, OnPush, Refused
from shared import limits, wire
from shared.codec import Bytes
from shared.keys import HostKeys, Purpose
from shared.names import new_id
from shared.roster import Head, Roster

_INSTANCE = new_id()
NO_HEAD = Head(0, "0" * 64)


def login_request(connection: Connection, keys: HostKeys, account: str, head: Head) -> wire.Login:
    challenge = wire.challenge(connection.hello.nonce, account, keys.host_id, connection.origin)
    return wire.Login(
        protocol=min(wire.PROTOCOL, connection.hello.protocol),
        account=account,
        host=keys.host_id,
        origin=connection.origin,
        signature=keys.signer.sign(Purpose.LOGIN, challenge),
        head=head,
        instance=_INSTANCE,
    )


async def log_in(
    connection: Connection, request: wire.Login, roster: Roster, admission: bytes, on_push: OnPush
) -> wire.Welcome:
    try:
        return await connection.exchange(request, wire.Welcome, on_push)
    except Refused as refusal:
        if refusal.code != "roster_behind":
            raise
        kept = refusal.length
    for start in range(kept, len(roster), limits.ROSTER_PAGE):
        page = roster.entries[start : start + limits.ROSTER_PAGE]
        await connection.exchange(wire.Restore(roster.account, admission, start, page), wire.Ok, on_push)
    return await connection.exchange(request, wire.Welcome, on_push)


def entries_to(absorb: Callable[[wire.Entries], None]) -> OnPush:
    """Before login, entries are the only push."""

    def on_push(frame: wire.Frame, _: Bytes) -> None:
        if isinstance(frame, wire.Entries):
            absorb(frame)

    return on_push
