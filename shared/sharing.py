"""What two accounts and their relay agree on when they share a Task: its names, and the joiner's claim."""

import hashlib
import hmac

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from msgspec import Struct

from shared.codec import decode, encode
from shared.keys import Forged
from shared.names import HostName, Id

_NONCE = 12


class ShareClaim(Struct, frozen=True):
    """Who has used a token. It is sealed under the token's seed, so the relay can't put in another."""

    account: Id
    user: HostName


def share_id(seed: bytes) -> str:
    return _derive(seed, b"id")[:16].hex()


def feed_for(reader: str, share: str, part: str | None = None) -> str:
    """The feed that an account keeps for another. The relay takes `reader` from the visitor's login."""
    return "s" + hashlib.sha256(b"longwire/1/share/feed\0" + encode([reader, share, part])).hexdigest()[:31]


def seal_claim(seed: bytes, claim: ShareClaim) -> bytes:
    """Always the same bytes, so that a second try is not taken for a second use."""
    nonce = _derive(seed, b"nonce" + encode(claim))[:_NONCE]
    return nonce + ChaCha20Poly1305(_derive(seed, b"claim")).encrypt(nonce, encode(claim), None)


def open_claim(seed: bytes, sealed: bytes) -> ShareClaim:
    try:
        plain = ChaCha20Poly1305(_derive(seed, b"claim")).decrypt(sealed[:_NONCE], sealed[_NONCE:], None)
    except (InvalidTag, ValueError):
        raise Forged("it was not made with the share's token") from None
    return decode(plain, ShareClaim)


def _derive(seed: bytes, purpose: bytes) -> bytes:
    return hmac.digest(seed, b"longwire/1/share/" + purpose, "sha256")
