"""The marks that a host leaves at the relay. Only a copy of its home can make one that it doesn't know."""

import hmac

from host_agent.base.clock import now
from shared.keys import HostKeys
from shared.names import new_id
from shared.wire import Mark

_HALF = 32  # hex digits of a proof: a random half, and then what shows that this host's keys made it


def new_mark(keys: HostKeys, earlier: list[Mark]) -> Mark:
    """A mark's count is at least the time, so that it passes the marks of a copy that is unknown here."""
    return _mark(keys, max([now(), *(mark.count + 1 for mark in earlier)]), new_id())


def is_authentic(keys: HostKeys, mark: Mark) -> bool:
    return hmac.compare_digest(mark.proof, _mark(keys, mark.count, mark.proof[:_HALF]).proof)


def is_anothers(mark: Mark, own: list[Mark]) -> bool:
    """Whether another copy made the mark. One older than all of `own` shows only that the relay lost data."""
    return mark not in own and (not own or mark.count >= own[0].count)


def _mark(keys: HostKeys, count: int, nonce: str) -> Mark:
    tag = hmac.digest(keys.signer.seed, f"longwire/1/mark {count} {nonce}".encode(), "sha256")
    return Mark(count, nonce + tag.hex()[:_HALF])
