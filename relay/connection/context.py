"""What a connection is given."""

from dataclasses import dataclass, field

from relay.addresses import AddressLimits
from relay.authority import Authority
from relay.quota import Quota
from relay.store.backend import Backend
from relay.store.rosters import Rosters
from relay.store.seat import Marks, Turns
from relay.store.sweeper import Sweeper


@dataclass(frozen=True)
class Context:
    """It lasts as long as its backend. A connection never moves to the next one."""

    public_url: str
    origins: frozenset[str]
    message_ttl: int
    authority: Authority
    addresses: AddressLimits
    marks: Marks
    backend: Backend
    rosters: Rosters
    sweeper: Sweeper
    quota: Quota
    turns: Turns = field(default_factory=Turns)
