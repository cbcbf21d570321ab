"""The frames between a host and a relay, one per binary WebSocket message.

The relay speaks first, with `Hello`. A host's request has a `ref` above 0, and gets exactly one answer with
the same `ref`: the one that its docstring names, or a `Refusal`. What the relay pushes has `ref` 0.
Unknown fields are ignored, an unknown request is refused with `unsupported`, and a host skips an unknown
push, so either side can be the newer one. A frame's tag is its class's name, so neither that nor a field's
may ever change.
"""

from enum import StrEnum
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.json import Decoder

from shared import limits
from shared.codec import Bytes, Malformed, decode, decode_with, encode, split
from shared.names import Count, Hash, Id, Millis, Name
from shared.roster import Head

PROTOCOL = 1
OLDEST_PROTOCOL = 1

_Batch = Meta(max_length=limits.MAX_BATCH)
_Page = Annotated[list[bytes], Meta(max_length=limits.ROSTER_PAGE)]


class Frame(Struct, kw_only=True, omit_defaults=True, tag=str.lower, tag_field="t"):
    ref: Count = 0


class Mark(Struct, frozen=True, array_like=True):
    """How far a host has got. To the relay it is only a number that rises, and a name."""

    count: Count
    proof: Hash


class Ok(Frame):
    pass


class Refusal(Frame):
    """With `ref` 0, it says why the relay is about to close the connection."""

    code: str
    message: str
    length: Count = 0  # with `roster_behind`: how many entries the relay has
    mark: Mark | None = None  # with `superseded`, for a login: the one that the relay has


class Unknown(Frame):
    """Stands for a frame of a later protocol."""


# Before login


class Hello(Frame):
    protocol: int
    oldest_protocol: int
    nonce: bytes
    now: Millis
    message_ttl: Count


class Create(Frame):
    """Make an account from its first entry, whose `signup` is the ticket's id. -> Admitted"""

    ticket: bytes
    entry: bytes


class Peek(Frame):
    """Read the roster, as the holder of an open invite. Pushes `Entries`. -> Ok"""

    account: Id
    invite: Hash
    origin: str
    signature: bytes  # by the invite's key, of `challenge(nonce, account, invite, origin)`


class Join(Frame):
    """Append a `HostAdded`, after a `Peek`. With `roster_moved`, the newer `Entries` came first. -> Ok"""

    position: Count
    entry: bytes


class Admitted(Frame):
    admission: bytes


class Restore(Frame):
    """Give back entries that the relay has lost. -> Ok"""

    account: Id
    admission: bytes
    start: Count
    entries: _Page


class Login(Frame):
    """Pushes the `Entries` after `head`; to a revoked host, those up to its revocation. -> Welcome

    Refused with `roster_behind`, `roster_forked`, `host_revoked`, `wrong_origin` or `protocol_mismatch`;
    and for `marks` or `yields`, with `superseded`.
    """

    protocol: int
    account: Id
    host: Id
    origin: str
    signature: bytes  # of `challenge(nonce, account, host, origin)`
    head: Head
    instance: Id  # new for each run of a daemon
    epoch: str = ""  # the last that this host saw, with its highest tick
    tick: Count = 0
    # The relay's mark must be one of these, or older than the first.
    marks: Annotated[list[Mark], Meta(max_length=limits.MAX_MARKS)] | None = None
    yields: bool = False  # to a connection that this host seems to have already


class Welcome(Frame):
    epoch: str
    tick: Count
    admission: bytes
    keeps_marks: bool = False
    mark: Mark | None = None


# Copies of a host


class Stamp(Frame):
    """Replace this host's mark. -> Ok"""

    mark: Mark


class Knock(Frame):
    """Pushed when a login was refused for this connection's sake. A new `Stamp` shows that it is alive."""


# Roster and presence


class Append(Frame):
    """Compare and append. With `roster_moved`, the newer `Entries` came first. -> Ok, after `Entries`"""

    position: Count
    entry: bytes


class Entries(Frame):
    """Pushed before anything that was sent under them."""

    start: Count
    entries: _Page


class Seen(Struct, omit_defaults=True):
    last_seen: Millis
    session: str | None = None  # None while offline; new for each connection


class Presence(Frame):
    """Pushed after `Welcome`, and after every change: all the hosts that the relay has seen."""

    hosts: dict[Id, Seen]


# Mailbox


class Submit(Frame):
    """Store an envelope. The blob is its first chunk. The same sender and id again change nothing. -> Stored

    The relay remembers a `tracked` one after it has ended. Refused with `too_large`, `host_revoked`,
    `unknown_host`, `mailbox_full`, `expired`, or `retry`; only after `retry` may it have been stored.
    """

    tracked: bool = False


class Deliver(Frame):
    """Pushes an envelope, once per connection until it is claimed. The blob is its first chunk."""

    transfer: Count = 0  # above 0 when chunks follow


class Chunk(Frame):
    """The next part of a `Submit`, whose `ref` is `transfer`, or of a `Deliver`. It has no answer."""

    transfer: Count


class Stored(Frame):
    epoch: str
    tick: Count
    receiver_online: bool


class CaughtUp(Frame):
    """Every envelope of one chunk that was waiting at login has been pushed."""


class Claim(Frame):
    """Take an envelope out of this host's mailbox. The same `token` wins again. -> Claimed"""

    sender: Id
    id: Id
    token: Id


class ClaimResult(StrEnum):
    WON = "won"
    EXPIRED = "expired"
    TAKEN = "taken"  # under another token: by a copy of this host
    UNKNOWN = "unknown"


class Claimed(Frame):
    result: ClaimResult
    epoch: str
    tick: Count


class Sent(Struct, array_like=True):
    receiver: Id
    id: Id
    deadline: Millis


class Query(Frame):
    """What became of tracked envelopes that this host sent? It ends those that are due. -> Fates"""

    envelopes: Annotated[list[Sent], _Batch]


class Fate(StrEnum):
    WAITING = "waiting"
    CLAIMED = "claimed"
    EXPIRED = "expired"  # unclaimed in this epoch, and no claim can win any more
    REVOKED = "revoked"  # the same, because its receiver was revoked
    UNKNOWN = "unknown"  # never stored, or lost; or, past the deadline, too old to remember


class Fates(Frame):
    fates: list[Fate]
    epoch: str
    tick: Count
    now: Millis


class Forget(Frame):
    """The sender has their final receipts, so the relay may drop these envelopes and their fates. -> Ok"""

    envelopes: Annotated[list[Sent], _Batch]


# Calls


class Packet(Frame):
    """One envelope of a call, in the blob, for a host that is online. Pushed to it in order. -> Ok

    Refused with `host_unreachable` or `host_revoked`.
    """


# Feeds


class Record(Struct, array_like=True):
    key: Annotated[str, Meta(pattern=r"^[a-z0-9:_-]{1,128}\Z")]
    value: Annotated[bytes, Meta(max_length=limits.MAX_RECORD)]


class Publish(Frame):
    """Set this host's latest value for each key; with `reset`, drop its other keys first. -> Ok"""

    feed: Name
    records: Annotated[list[Record], _Batch]
    reset: bool = False


class Follow(Frame):
    """Push the other hosts' `Records` after `cursor`, in the order published, and later ones too. -> Ok"""

    feed: Name
    cursor: Count = 0
    once: bool = False  # only those that are there now


class Records(Frame):
    feed: Name
    host: Id
    records: list[Record]
    cursor: Count


class Sync(Frame):
    """Push what is new of the roster, presence and followed feeds. -> Ok"""


# Sharing


class Offer(Frame):
    """Keep a share's place open until `expires`, or close it for good; with neither, only ask. -> Offered"""

    share: Id
    expires: Millis = 0
    close: bool = False


class Offered(Frame):
    claim: bytes = b""
    closed: bool = False


class Accept(Frame):
    """Put a sealed claim in another account's open place. -> Ok

    The same claim fits again. Refused with `invalid_token`, or `unknown_share`.
    """

    account: Id
    share: Id
    claim: Annotated[bytes, Meta(max_length=limits.KIB // 2, min_length=1)]
    only_asks: bool = False  # whether it would fit


class Visit(Frame):
    """One page of a feed that another account keeps for this one. -> Visited"""

    account: Id
    share: Id
    part: Id | None = None  # an artifact's content, in place of the share's own feed
    cursor: Count = 0
    epoch: str = ""  # in which the cursor holds


class Visited(Frame):
    records: list[tuple[Id, Record]] = []  # each with its host
    cursor: Count = 0
    epoch: str = ""
    more: bool = False
    online: list[Id] = []  # of the hosts that write that feed
    closed: bool = False


class Nudge(Frame):
    """Pushed once after an `Offer` or a `Visit`, when asking again may bring news."""

    share: Id


Request = (
    Create | Peek | Join | Restore | Login | Append | Submit | Chunk | Claim | Query | Forget | Packet
    | Publish | Follow | Sync | Offer | Accept | Visit | Stamp
)  # fmt: skip
Response = (
    Hello | Ok | Refusal | Admitted | Welcome | Entries | Presence | Stored | Deliver | Chunk | CaughtUp
    | Claimed | Fates | Packet | Records | Offered | Visited | Nudge | Knock
)  # fmt: skip


class _Label(Struct):
    t: str
    ref: Count = 0


_KNOWN = {frame.__name__.lower() for frame in Frame.__subclasses__()} - {"unknown"}
_REQUESTS: Decoder[Any] = Decoder(Request)
_RESPONSES: Decoder[Any] = Decoder(Response)


def read_request(data: Bytes) -> tuple[Frame, memoryview]:
    return _read(data, _REQUESTS)


def read_response(data: Bytes) -> tuple[Frame, memoryview]:
    return _read(data, _RESPONSES)


def challenge(nonce: bytes, account: str, who: str, origin: str) -> bytes:
    """What a host or an invite signs. With the origin in it, one relay can't pass it on to another."""
    return encode([nonce, account, who, origin])


def _read(data: Bytes, decoder: Decoder[Any]) -> tuple[Frame, memoryview]:
    head, blob = split(data)
    try:
        return decode_with(decoder, head), blob
    except Malformed:
        if (label := decode(head, _Label)).t in _KNOWN:
            raise
        return Unknown(ref=label.ref), blob
