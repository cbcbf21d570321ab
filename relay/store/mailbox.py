"""Envelopes that wait for their host, and what became of them.

An envelope's name is its receiver, sender and id, run together. Its first chunk passes through the scripts;
later chunks go straight into a list, which is renamed into place when the envelope is stored.
"""

from collections.abc import Iterable

from msgspec import Struct

from relay import metrics
from relay.errors import Refused
from relay.store.line import Argument
from relay.store.scripts import Script
from relay.store.seat import Seat
from shared import limits
from shared.envelope import Header
from shared.wire import ClaimResult, Fate, Sent

_SUBMIT = Script("submit")
_COLLECT = Script("collect")
_CLAIM = Script("claim")
_QUERY = Script("query")
_FORGET = Script("forget")

REFUSALS = {
    "unknown_host": "The receiver is not a host of this account.",
    "host_revoked": "The receiver's host has been revoked.",
    "expired": "The envelope's deadline has passed.",
    "mailbox_full": "The relay holds all it may for that host or account. Bring the host online, or wait.",
    "retry": "The upload was interrupted. Submit the envelope again.",
}


class Envelope(Struct):
    header: Header
    size: int
    tracked: bool
    first_chunk: memoryview
    upload: str = "upload"  # the key that its later chunks are in
    later_chunks: int = 0


class Batch(Struct):
    roster_length: int
    cursor: int
    more: bool
    whole: list[bytes]
    chunked: list[str]  # names
    packets: list[bytes]


class Mailbox:
    def __init__(self, seat: Seat, message_ttl: int) -> None:
        self._seat = seat
        self._line = seat.shard.line
        self._message_ttl = message_ttl

    async def begin_upload(self, envelope: Envelope) -> None:
        """Refuse now what would be refused after the last chunk."""
        await self._submit(envelope, "begin")

    async def add_chunk(self, envelope: Envelope, chunk: memoryview) -> None:
        key = self._seat.key(envelope.upload)
        # RPUSHX never makes a key, so a relay that dies here leaves none that lacks an expiry.
        self._line.call("PEXPIRE", key, limits.UPLOAD_TIMEOUT)
        if not await self._line.call("RPUSHX", key, chunk):
            raise Refused("retry", REFUSALS["retry"])
        envelope.later_chunks += 1

    def drop_upload(self, envelope: Envelope) -> None:
        self._line.call("UNLINK", self._seat.key(envelope.upload))

    async def store(self, envelope: Envelope) -> bool:
        """Whether the receiver is online."""
        return await self._submit(envelope, "store")

    async def collect(self, cursor: int) -> Batch:
        """What was stored for this host after `cursor`, and its packets, which are thereby removed."""
        args = {"cursor": cursor, "budget": limits.CHUNK}
        length, cursor, more, whole, chunked, packets = await self._seat.run(_COLLECT, args)
        return Batch(length, cursor, bool(more), whole, [name.decode() for name in chunked], packets)

    async def chunk(self, name: str, index: int) -> bytes | None:
        """None after the last, and once the envelope has ended."""
        key = self._seat.key
        read = ("LINDEX", key(f"chunks:{name}"), index) if index else ("HGET", key("first_chunks"), name)
        chunk: bytes | None = await self._line.call(*read)
        return chunk

    async def claim(self, sender: str, id: str, token: str) -> ClaimResult:
        name = self._seat.host + sender + id
        outcome, waited = await self._seat.run(_CLAIM, {"name": name, "token": token}, {}, keys_of([name]))
        result = ClaimResult(outcome.decode())
        if waited >= 0 and result is ClaimResult.WON:
            metrics.envelopes.labels("claimed").inc()
            metrics.wait_seconds.observe(waited / 1000)
        elif waited >= 0:
            metrics.envelopes.labels("expired").inc()
        return result

    async def query(self, envelopes: list[Sent]) -> tuple[list[Fate], int]:
        """Their fates, and the time at which those held."""
        names = self._names(envelopes)
        pairs: list[Argument] = []
        for name, sent in zip(names, envelopes, strict=True):
            pairs += [name, sent.deadline]
        args = {"retention": limits.FATE_RETENTION}
        now, fates, ended = await self._seat.run(_QUERY, args, {}, keys_of(names), pairs)
        for fate in ended:
            metrics.envelopes.labels(fate.decode()).inc()
        if b"expired" in fates or b"revoked" in fates:
            await self._seat.shard.confirm_final(self._seat.account)
        # The session's epoch was settled under this run, so the answer holds if the run is still the same.
        await self._seat.shard.confirm_run()
        return [Fate(fate.decode()) for fate in fates], now

    async def forget(self, envelopes: list[Sent]) -> None:
        names = self._names(envelopes)
        await self._seat.run(_FORGET, {}, {}, keys_of(names), names)

    def _names(self, envelopes: list[Sent]) -> list[str]:
        return [sent.receiver + self._seat.host + sent.id for sent in envelopes]

    async def _submit(self, envelope: Envelope, step: str) -> bool:
        header = envelope.header
        name = header.receiver + header.sender + header.id
        args: dict[str, Argument] = {
            "step": step,
            "name": name,
            "deadline": header.deadline,
            "size": envelope.size,
            "first_chunk": envelope.first_chunk if step == "store" else b"",
            "later_chunks": envelope.later_chunks,
            "lifetime": self._message_ttl + limits.CLOCK_SKEW,
            "longest_lifetime": limits.MAX_MESSAGE_TTL + limits.CLOCK_SKEW,
            "retention": limits.FATE_RETENTION if envelope.tracked else limits.CLOCK_SKEW,
            "upload_timeout": limits.UPLOAD_TIMEOUT,
            "mailbox_messages": limits.MAILBOX_MESSAGES,
            "mailbox_bytes": limits.MAILBOX_BYTES,
            "account_messages": limits.ACCOUNT_MESSAGES,
            "account_bytes": limits.ACCOUNT_BYTES,
        }
        result, online = await self._seat.run(_SUBMIT, args, {"upload": envelope.upload}, keys_of([name]))
        if (outcome := result.decode()) in REFUSALS:
            raise Refused(outcome, REFUSALS[outcome])
        if step == "store":
            metrics.envelopes.labels(outcome).inc()
        return bool(online)


def keys_of(names: Iterable[str]) -> list[str]:
    """The three keys of each envelope, as `envelope` in lua/parts/envelopes.lua takes them."""
    return [key for name in names for key in (f"fate:{name}", f"chunks:{name}", f"order:{name[:32]}")]
