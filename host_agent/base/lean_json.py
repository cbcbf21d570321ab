"""JSON for the command line, straight from the C half of `json`.

The Python half imports `re` and `enum`, which take most of a Python start again. So does orjson.
"""

from _json import encode_basestring, encode_basestring_ascii, make_encoder, make_scanner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Defaults:
    strict = True
    object_hook = object_pairs_hook = None
    parse_int = int
    parse_float = parse_constant = float


_scan = make_scanner(_Defaults)  # type: ignore[arg-type]


def loads(data: bytes) -> "Any":
    try:
        text = data.decode().rstrip(" \t\r\n")
        value, end = _scan(text, 0)
        if end == len(text):
            return value
    except (StopIteration, ValueError, SystemError):  # the last if it can't find its own error's class
        pass
    import json

    return json.loads(data)  # it knows the rare forms, and words the errors


def dumps(value: object, *, ensure_ascii: bool = True, errors: str = "strict") -> bytes:
    quote = encode_basestring_ascii if ensure_ascii else encode_basestring
    encode = make_encoder({}, _refuse, quote, None, ": ", ", ", False, False, True)
    return "".join(encode(value, 0)).encode(errors=errors)


def _refuse(value: object) -> None:
    raise TypeError(f"{type(value).__name__} has no form in JSON")
