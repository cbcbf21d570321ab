"""A feed's key within this account: making it, granting it to a host, and the records written under it."""

from host_agent.base.clock import now
from host_agent.link.account import Account
from host_agent.link.sealing import Sealer
from host_agent.store.database import Database
from shared import wire
from shared.codec import Malformed, decode, encode
from shared.envelope import Header
from shared.feed import Grant, RecordAddress, open_record, seal_record
from shared.keys import Purpose, new_seed
from shared.names import new_id

EXCERPTS = "to:"


def grant_key(reader: str) -> str:
    return f"grant:{reader}"


def excerpt_prefix(reader: str) -> str:
    """The start of the key of each record that is for that host alone."""
    return f"{EXCERPTS}{reader}:"


def new_grant(database: Database, feed: str) -> Grant:
    """A feed's key is never stored, so no crash or restored disk can make it use a nonce twice."""
    name = f"generation:{feed}"
    generation = max((database.get(name, int) or 0) + 1, now())
    database.put(name, generation)
    return Grant(feed, generation, new_seed())


def seal_grant(sealer: Sealer, grant: Grant, reader: str) -> bytes:
    return sealer.seal(Purpose.GRANT, encode(grant), to=reader, id=new_id(), deadline=0)


def open_grant(sealer: Sealer, host: str, feed: str, sealed: bytes) -> tuple[Header, Grant]:
    """The caller must still check that the grant's sender is trusted."""
    header, payload = sealer.open_now(Purpose.GRANT, sealed)
    grant = decode(payload, Grant)
    if header.sender != host or grant.feed != feed:
        raise Malformed("it is the key to another feed")
    return header, grant


def write_record(account: Account, grant: Grant, key: str, revision: int, value: bytes) -> wire.Record:
    place = RecordAddress(account.roster.account, account.keys.host_id, grant.feed, key)
    return wire.Record(key, seal_record(place, value, grant, revision, account.keys.signer))


def read_record(account: Account, host: str, grant: Grant, record: wire.Record) -> bytes:
    place = RecordAddress(account.roster.account, host, grant.feed, record.key)
    return open_record(place, record.value, grant, account.roster.members[host].keys.signing)
