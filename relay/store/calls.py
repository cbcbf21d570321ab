"""The packets of calls, which wait only moments, and only for a host that is online."""

from relay.errors import Refused
from relay.store.line import Argument
from relay.store.mailbox import REFUSALS
from relay.store.scripts import Script
from relay.store.seat import Seat
from shared import limits

_PACKET = Script("packet")


async def send_packet(seat: Seat, receiver: str, packet: memoryview) -> None:
    args: dict[str, Argument] = {
        "receiver": receiver,
        "packet": packet,
        "ttl": limits.CALL_TTL,
        "backlog": limits.CALL_BACKLOG,
        "backlog_bytes": limits.CALL_BYTES,
        "account_bytes": seat.quota["call_bytes"],
    }
    seat.shard.wakeups.foretell(seat.account, receiver)
    match await seat.run(_PACKET, args, {"packets": f"packets:{receiver}"}):
        case [b"revoked"]:
            raise Refused("host_revoked", REFUSALS["host_revoked"])
        case [b"offline"]:
            raise Refused("host_unreachable", "That host is not connected to the relay.")
        case [b"full"]:
            raise Refused("host_unreachable", "That host is not keeping up with its calls.")
