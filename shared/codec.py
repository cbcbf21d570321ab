"""Typed records to bytes and back, and the one framing that every stream uses.

A frame is a 4-byte big-endian length, that much JSON, and then a blob: bodies never pass through JSON.
"""

from functools import cache
from typing import Any, TypeVar

import msgspec

from shared import limits

T = TypeVar("T")
Bytes = bytes | bytearray | memoryview

encode = msgspec.json.Encoder().encode

_SQUARE = bytes.maketrans(b"{}", b"[]")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))


class Malformed(Exception):
    """The other side sent something that no correct program would."""


class Newer(Malformed):
    """The data is from a later release."""


def decode(data: Bytes, shape: type[T]) -> T:
    record: T = decode_any(data, shape)
    return record


def decode_any(data: Bytes, shape: Any) -> Any:
    """As `decode`, for a union of tagged records."""
    return decode_with(_decoder(shape), data)


def decode_with(decoder: msgspec.json.Decoder[Any], data: Bytes) -> Any:
    """Decode with a decoder that the caller keeps: looking up a large union's takes as long as decoding."""
    _check_depth(data)
    try:
        return decoder.decode(data)
    except (msgspec.DecodeError, RecursionError, UnicodeDecodeError) as error:
        raise Malformed(str(error)[:200]) from None


def pack(record: object, blob: Bytes = b"") -> bytes:
    head = encode(record)
    return b"".join((len(head).to_bytes(4), head, blob))


def split(frame: Bytes) -> tuple[memoryview, memoryview]:
    """A frame's JSON and its blob."""
    view = memoryview(frame)
    end = 4 + int.from_bytes(view[:4])
    if end > len(view):
        raise Malformed("the frame is cut short")
    return view[4:end], view[end:]


def unpack(frame: Bytes, shape: Any) -> tuple[Any, memoryview]:
    head, blob = split(frame)
    return decode_any(head, shape), blob


def _check_depth(data: Bytes) -> None:
    """Refuse JSON that is nested too deep. This runs for every frame, so it leaves all loops over bytes to C.

    Data that isn't JSON may pass, and the decoder then refuses it.
    """
    deepest = limits.MAX_JSON_DEPTH
    if len(data) <= 2 * deepest:
        return
    text = bytes(data)
    outline = text.translate(_SQUARE, _NOT_STRUCTURE)
    if outline.count(b"[") <= deepest:
        return
    if b"\\" in text:
        outline = text.replace(b"\\\\", b"").replace(b'\\"', b"").translate(_SQUARE, _NOT_STRUCTURE)
    brackets = b"".join(outline.replace(b'""', b"").split(b'"')[::2])
    for _ in range(deepest):
        if not (brackets := brackets.replace(b"[]", b"")):  # each round takes off the innermost level
            return
    if b"[]" in brackets or b"[" * deepest in brackets:
        raise Malformed(f"its JSON is nested more than {deepest} deep")


@cache
def _decoder(shape: Any) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(shape)
