"""The packets of calls, which wait only moments, and only for a host that is online."""

from relay.errors import Refused
from relay.store.host_store import HostStore
from relay.store.mailbox import REFUSALS
from relay.store.redis_connection import Argument
from relay.store.scripts import Script
from shared import limits

_PACKET = Script("packet")


async def send_packet(store: HostStore, receiver: str, packet: memoryview) -> None:
    args: dict[str, Argument] = {
        "receiver": receiver,
        "packet": packet,
        "ttl": limits.CALL_TTL,
        "backlog": limits.CALL_BACKLOG,
        "backlog_bytes": limits.CALL_BYTES,
        "account_bytes": store.quota["call_bytes"],
    }
    store.shard.wakeups.wake_early(store.account, receiver)
    match await store.run(_PACKET, args, {"packets": f"packets:{receiver}"}):
        case [b"revoked"]:
            raise Refused("host_revoked", REFUSALS["host_revoked"])
        case [b"offline"]:
            raise Refused("host_unreachable", "That host is not connected to the relay.")
        case [b"full"]:
            raise Refused("host_unreachable", "That host is not keeping up with its calls.")
