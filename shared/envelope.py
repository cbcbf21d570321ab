"""What one host sends another: a routing header, its signature, and a sealed payload.

On the wire it is a frame whose JSON is the header, and whose blob is the signature and the ciphertext.
"""

import hashlib
from typing import Literal

from msgspec import Struct

from shared.codec import Bytes, Malformed, decode, encode, split
from shared.keys import SEAL_OVERHEAD, SIGNATURE_SIZE, HostKeys, PublicKeys, Purpose, verify
from shared.names import Count, Id, Millis
from shared.roster import Head


class Header(Struct, frozen=True, kw_only=True):
    v: Literal[1] = 1
    sender: Id
    receiver: Id
    id: Id
    deadline: Millis
    size: Count  # of the ciphertext
    head: Head  # the sender's roster, which also names the account


def seal(
    purpose: Purpose,
    payload: Bytes,
    *,
    sender: HostKeys,
    receiver: PublicKeys,
    id: str,
    deadline: int,
    head: Head,
) -> bytes:
    size = len(payload) + SEAL_OVERHEAD
    header = encode(
        Header(
            sender=sender.host_id, receiver=receiver.host_id, id=id, deadline=deadline, size=size, head=head
        )
    )
    ciphertext = receiver.seal(payload, info=header)
    signature = sender.signer.sign(purpose, _signed(header, ciphertext))
    return b"".join((len(header).to_bytes(4), header, signature, ciphertext))


def read_header(start: Bytes) -> tuple[Header, int]:
    """The unverified header, from an envelope or its first chunk, and the whole envelope's size."""
    raw, _ = split(start)
    header = decode(raw, Header)
    return header, 4 + len(raw) + SIGNATURE_SIZE + header.size


def unseal(purpose: Purpose, envelope: Bytes, *, sender: PublicKeys, receiver: HostKeys) -> bytes:
    """The payload. The bytes are verified as received, before anything is decrypted."""
    header, size = read_header(envelope)
    if size != len(envelope):
        raise Malformed("its size is not what its header says")
    if (header.sender, header.receiver) != (sender.host_id, receiver.host_id):
        raise Malformed("it is between other hosts")
    raw, rest = split(envelope)
    signature, ciphertext = bytes(rest[:SIGNATURE_SIZE]), rest[SIGNATURE_SIZE:]
    verify(sender.signing, purpose, _signed(bytes(raw), ciphertext), signature)
    return receiver.open(ciphertext, info=bytes(raw))


def _signed(header: bytes, ciphertext: Bytes) -> bytes:
    return header + hashlib.sha256(ciphertext).digest()
