"""Envelopes that wait for their host, and what became of them.

An envelope's name is its receiver, sender and id, run together. Its first chunk passes through the scripts;
later chunks go straight into a list, which is renamed into place when the envelope is stored.
"""

from collections import Counter

from msgspec import Struct

from relay import metrics
from relay.errors import Refused
from relay.store import keys
from relay.store.line import Argument
from relay.store.scripts import Script
from relay.store.seat import Seat
from shared import limits
from shared.envelope import Header
from shared.wire import Claim, ClaimResult, Fate, Sent

_SUBMIT = Script("submit")
_COLLECT = Script("collect")
_CLAIM = Script("claim")
_QUERY = Script("query")
_FORGET = Script("forget")

REFUSALS = {
    "unknown_host": "The receiver is not a host of this account.",
    "host_revoked": "The receiver's host has been revoked.",
    "expired": "The envelope's deadline has passed.",
    "mailbox_full": "The relay holds all it may for that host or account. Bring the host online, wait, "
    "or ask the relay's operator for a larger quota.",
}
_PASSING = {
    "interrupted": "The upload was interrupted. Submit the envelope again.",
    "crowded": "The account has too many unfinished uploads. Submit the envelope again shortly.",
}
_CLAIM_RESULTS = {result.encode(): result for result in ClaimResult}


class Envelope(Struct):
    header: Header
    size: int
    tracked: bool
    first_chunk: memoryview
    upload: str = "upload"  # the key that its later chunks are in
    later_chunks: int = 0
    # What Redis last said of it.
    is_repeat: bool = False
    receiver_online: bool = False

    @property
    def is_whole(self) -> bool:
        return len(self.first_chunk) == self.size

    @property
    def name(self) -> str:
        return self.header.receiver + self.header.sender + self.header.id

    @property
    def listing(self) -> str:
        """Its member in the account's set of unfinished uploads."""
        return f"{self.upload} {self.size}"


class Collected(Struct):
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
        if refusal := (await self._submit([envelope], "begin"))[0]:
            raise refusal

    async def add_chunk(self, envelope: Envelope, chunk: memoryview, elapsed: int) -> None:
        """The upload gets back the `elapsed` milliseconds since its last chunk."""
        key, uploads = self._seat.key(envelope.upload), self._seat.key("uploads")
        self._line.call("ZADD", uploads, "XX", "INCR", elapsed, envelope.listing)
        self._line.call("PEXPIRE", uploads, limits.UPLOAD_TIMEOUT)
        # RPUSHX never makes a key, so a relay that dies here leaves none that lacks an expiry.
        self._line.call("PEXPIRE", key, limits.UPLOAD_TIMEOUT)
        if not await self._line.call("RPUSHX", key, chunk):
            raise Refused("retry", _PASSING["interrupted"])
        envelope.later_chunks += 1

    def drop_upload(self, envelope: Envelope) -> None:
        self._line.call("UNLINK", self._seat.key(envelope.upload))
        self._line.call("ZREM", self._seat.key("uploads"), envelope.listing)

    async def store(self, envelopes: list[Envelope]) -> list[Refused | None]:
        """Why each was not stored. Several must be whole and tracked, and for one receiver."""
        self._seat.shard.wakeups.foretell(self._seat.account, envelopes[0].header.receiver)
        return await self._submit(envelopes, "store")

    async def collect(self, cursor: int, envelopes: bool) -> Collected:
        """This host's packets, which are thereby removed, and if asked, its envelopes after `cursor`."""
        args = {"cursor": cursor, "envelopes": int(envelopes), "budget": limits.CHUNK}
        length, cursor, more, whole, chunked, packets = await self._seat.run(_COLLECT, args)
        return Collected(length, cursor, bool(more), whole, [name.decode() for name in chunked], packets)

    async def chunk(self, name: str, index: int) -> bytes | None:
        """None after the last, and once the envelope has ended."""
        key = self._seat.key
        read = ("LINDEX", key(f"chunks:{name}"), index) if index else ("HGET", key("first_chunks"), name)
        chunk: bytes | None = await self._line.call(*read)
        return chunk

    async def claim(self, claims: list[Claim]) -> list[ClaimResult]:
        names = [self._seat.host + claim.sender + claim.id for claim in claims]
        pairs = [word for name, claim in zip(names, claims, strict=True) for word in (name, claim.token)]
        [found] = await self._seat.run(_CLAIM, {}, {}, keys.of_envelopes(names), pairs)
        results = [_CLAIM_RESULTS[outcome] for outcome in found[::2]]
        ended: Counter[str] = Counter()
        for result, waited in zip(results, found[1::2], strict=True):
            if waited >= 0 and result is ClaimResult.WON:
                ended["claimed"] += 1
                metrics.wait_seconds.observe(waited / 1000)
            elif waited >= 0:
                ended["expired"] += 1
        for outcome, count in ended.items():
            metrics.envelopes_with(outcome).inc(count)
        return results

    async def query(self, envelopes: list[Sent]) -> tuple[list[Fate], int]:
        """Their fates, and the time at which those held."""
        names = self._names(envelopes)
        pairs: list[Argument] = []
        for name, sent in zip(names, envelopes, strict=True):
            pairs += [name, sent.deadline]
        args = {"retention": limits.FATE_RETENTION}
        now, fates, ended = await self._seat.run(_QUERY, args, {}, keys.of_envelopes(names), pairs)
        for fate in ended:
            metrics.envelopes_with(fate.decode()).inc()
        if b"expired" in fates or b"revoked" in fates:
            await self._seat.shard.confirm_final(self._seat.account)
        # The session's epoch was settled under this run, so the answer holds if the run is still the same.
        await self._seat.shard.confirm_run()
        return [Fate(fate.decode()) for fate in fates], now

    async def forget(self, envelopes: list[Sent]) -> None:
        names = self._names(envelopes)
        await self._seat.run(_FORGET, {}, {}, keys.of_envelopes(names), names)

    def _names(self, envelopes: list[Sent]) -> list[str]:
        return [sent.receiver + self._seat.host + sent.id for sent in envelopes]

    async def _submit(self, envelopes: list[Envelope], step: str) -> list[Refused | None]:
        envelope, quota = envelopes[0], self._seat.quota
        receiver = envelope.header.receiver
        named_keys = {
            "upload": envelope.upload,
            "chunks": f"chunks:{envelope.name}",
            "order": f"order:{receiver}",
        }
        fates = []
        particulars: list[Argument] = []
        for each in envelopes:
            fates.append(f"fate:{(name := each.name)}")
            particulars += (
                name,
                each.size,
                each.header.deadline,
                each.first_chunk if step == "store" else b"",
            )
        args: dict[str, Argument] = {
            "step": step,
            "receiver": receiver,
            "later_chunks": envelope.later_chunks,
            "lifetime": self._message_ttl + limits.CLOCK_SKEW,
            "longest_lifetime": limits.MAX_MESSAGE_TTL + limits.CLOCK_SKEW,
            "tracked": int(envelope.tracked),
            "retention": limits.FATE_RETENTION,
            "listing": envelope.listing,
            "upload_timeout": limits.UPLOAD_TIMEOUT,
            "mailbox_messages": limits.MAILBOX_MESSAGES,
            "mailbox_bytes": limits.MAILBOX_BYTES,
            "account_messages": quota["messages"],
            "account_bytes": quota["bytes"],
            "account_fates": quota["fates"],
            "account_uploads": limits.ACCOUNT_UPLOADS,
            "kept_share": limits.KEPT_SHARE,
            "receipt_reserve": limits.RECEIPT_RESERVE,
        }
        outcomes, online = await self._seat.run(_SUBMIT, args, named_keys, fates, particulars)
        for each, outcome in zip(envelopes, outcomes, strict=True):
            each.is_repeat, each.receiver_online = outcome == b"repeated", bool(online)
        for outcome in (b"stored", b"repeated"):
            if count := outcomes.count(outcome):
                metrics.envelopes_with(outcome.decode()).inc(count)
        return [_refusal(outcome.decode()) for outcome in outcomes]


def _refusal(outcome: str) -> Refused | None:
    if outcome in REFUSALS:
        return Refused(outcome, REFUSALS[outcome])
    return Refused("retry", _PASSING[outcome]) if outcome in _PASSING else None
