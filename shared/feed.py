"""A feed's records: encrypted under one key that its host grants to each reader, and signed by that host.

A record is a signature, its generation and revision in 8 bytes each, and the ciphertext. A generation is
one key; a revision counts the records written under it, and so also serves as the nonce.
"""

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from msgspec import Struct

from shared import limits
from shared.codec import encode
from shared.keys import SIGNATURE_SIZE, Forged, Key, Purpose, Signer, verify
from shared.names import Count, Name

Version = tuple[int, int]  # a generation and a revision

# The key that follows a generation's first full copy. Its value is the writer's roster head, and the relay
# takes it to mean that the host writes that feed (visit.lua).
END = "end"
MAX_VALUE = limits.MAX_RECORD - limits.KIB  # leaves room for the seal. Feeds are cut into parts of this size
_VERSION_END = SIGNATURE_SIZE + 16


class Grant(Struct, frozen=True):
    """The payload of an envelope that is kept in the feed under `grant:<reader>`."""

    feed: Name
    generation: Count
    key: Key


class RecordAddress(Struct, frozen=True, array_like=True):
    """Where a record belongs. It is signed with the record, so the relay can't move one."""

    account: str
    host: str
    feed: str
    key: str


def seal_record(address: RecordAddress, value: bytes, grant: Grant, revision: int, signer: Signer) -> bytes:
    version = grant.generation.to_bytes(8) + revision.to_bytes(8)
    sealed = version + ChaCha20Poly1305(grant.key).encrypt(revision.to_bytes(12), value, None)
    return signer.sign(Purpose.RECORD, encode(address) + sealed) + sealed


def record_version(record: bytes) -> Version:
    """The version that a record states, without verifying it."""
    version = record[SIGNATURE_SIZE:_VERSION_END]
    return int.from_bytes(version[:8]), int.from_bytes(version[8:])


def open_record(address: RecordAddress, record: bytes, grant: Grant, signing_key: bytes) -> bytes:
    verify(signing_key, Purpose.RECORD, encode(address) + record[SIGNATURE_SIZE:], record[:SIGNATURE_SIZE])
    _, revision = record_version(record)
    try:
        return ChaCha20Poly1305(grant.key).decrypt(revision.to_bytes(12), record[_VERSION_END:], None)
    except InvalidTag:
        raise Forged("it was written under another key") from None
