"""Who is connecting, also from behind a proxy, and the limits on each address."""

import ipaddress
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache

from shared import limits

Network = ipaddress.IPv4Network | ipaddress.IPv6Network


def client_address(peer: str, forwarded_for: Sequence[str], proxies: Sequence[Network]) -> str:
    """The nearest hop that is not a proxy of ours. Whatever lies beyond it, the client may have made up."""
    hops = [hop.strip() for header in forwarded_for for hop in header.split(",")]
    client = "unknown"
    for hop in reversed([*hops, peer]):
        if (address := _parse(hop)) is None:
            break
        # One IPv6 subscriber has a whole /64.
        client = str(address if address.version == 4 else ipaddress.IPv6Network((int(address), 64), False))
        if not is_proxy(hop, proxies):
            break
    return client


def is_proxy(hop: str, proxies: Sequence[Network]) -> bool:
    return (address := _parse(hop)) is not None and any(address in network for network in proxies)


@lru_cache(maxsize=256)  # a connection asks several times, and most come from one proxy
def _parse(hop: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address(hop)
    except ValueError:
        return None
    return (address.ipv4_mapped or address) if isinstance(address, ipaddress.IPv6Address) else address


class AddressLimits:
    """Limits each address's connections and attempts. They protect this process, so each replica counts."""

    def __init__(self) -> None:
        self._open: Counter[str] = Counter()
        self._attempts: Counter[str] = Counter()
        self._minute = 0

    def has_room(self, address: str) -> bool:
        return self._open[address] < limits.CONNECTIONS_PER_ADDRESS

    def may_try(self, address: str, now: float) -> bool:
        """Whether `address` has attempts left in the minute of `now`, which is in seconds."""
        if (minute := int(now // 60)) != self._minute:
            self._minute = minute
            self._attempts.clear()
        return self._attempts[address] < limits.LOGINS_PER_ADDRESS

    def count_attempt(self, address: str) -> None:
        self._attempts[address] += 1

    @contextmanager
    def connection(self, address: str) -> Iterator[None]:
        self._open[address] += 1
        try:
            yield
        finally:
            self._open[address] -= 1
            if not self._open[address]:
                del self._open[address]
