"""The tokens that people carry from one machine to another: `lw1_`, base32 and a checksum."""

import base64
import hashlib
import re
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from shared import limits
from shared.errors import LongwireError
from shared.keys import Key
from shared.names import HostName, Millis, Name

_PREFIX = "lw1_"
_CHECKSUM = 5
_Bytes16 = Annotated[bytes, Meta(min_length=16, max_length=16)]


class SignupToken(Struct, frozen=True, array_like=True, tag=1):
    """From a relay's operator: creates one account. Only the relay can check `ticket`."""

    url: str
    id: _Bytes16
    ticket: bytes


class InviteToken(Struct, frozen=True, array_like=True, tag=2):
    """From a host: adds one host to its account. `seed` never reaches the relay."""

    url: str
    account: _Bytes16
    invite: Key
    seed: Key
    name: HostName | None = None  # of the host that it replaces


class ShareToken(Struct, frozen=True, array_like=True, tag=3):
    """From a person: lets one other account into a Task. `seed` never reaches the relay."""

    url: str
    account: _Bytes16
    seed: Key
    task: Name
    role: Literal["viewer", "editor"]
    user: HostName
    expires: Millis


Token = SignupToken | InviteToken | ShareToken


def format_token(token: Token) -> str:
    data = msgspec.msgpack.encode(token)
    return _PREFIX + _base32(data + _checksum(data))


def parse_token(pasted: str) -> Token:
    """Whatever a chat window or an editor added (quotes, spaces, line breaks, capitals) is ignored."""
    text = re.sub(r"[\s\\\"'`<>‘’“”\u200b\ufeff]", "", pasted[: limits.MAX_TOKEN]).lower()
    if re.match(r"lw([2-9]|\d\d)_", text):
        raise _invalid("That token is from a newer Longwire. Upgrade this host, then try it again.")
    if not text.startswith(_PREFIX):
        raise _invalid(
            f"That is not a Longwire token, which starts with {_PREFIX}. Get one from `longwire invite` "
            "on an enrolled host, or from `longwire-relay invite` on the relay."
        )
    letters = text.removeprefix(_PREFIX)
    try:
        raw = base64.b32decode(letters.upper() + "=" * (-len(letters) % 8))
        data = raw[:-_CHECKSUM]
        if letters == _base32(data + _checksum(data)):
            token: Token = msgspec.msgpack.decode(data, type=Token)
            return token
    except (ValueError, msgspec.DecodeError, RecursionError):
        pass
    raise _invalid("That token is mistyped or cut short. Copy all of it again.")


def _base32(data: bytes) -> str:
    return base64.b32encode(data).decode().rstrip("=").lower()


def _checksum(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:_CHECKSUM]


def _invalid(message: str) -> LongwireError:
    return LongwireError("invalid_token", message)
