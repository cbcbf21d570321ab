"""The settings and shared parts of the relay that each host's connection uses."""

from dataclasses import dataclass, field

from relay.addresses import AddressLimits
from relay.quota import Quota
from relay.store.backend import Backend
from relay.store.host_store import AccountSlots, HighestTicks
from relay.store.rosters import Rosters
from relay.store.sweeper import Sweeper
from relay.tickets import TicketIssuer


@dataclass(frozen=True)
class Context:
    """A context lasts as long as its connection to Redis. Hosts are dismissed with it, and dial again."""

    public_url: str
    origins: frozenset[str]
    message_ttl: int
    issuer: TicketIssuer
    addresses: AddressLimits
    ticks: HighestTicks
    backend: Backend
    rosters: Rosters
    sweeper: Sweeper
    quota: Quota
    slots: AccountSlots = field(default_factory=AccountSlots)
