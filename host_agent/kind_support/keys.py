"""The names of keys, as kinds and `longwire keys` give them, and the bytes that a terminal sends."""

from collections.abc import Sequence

from shared.errors import LongwireError

_CURSOR_KEYS = {"up": "A", "down": "B", "right": "C", "left": "D", "home": "H", "end": "F"}
_TILDE_KEYS = {"insert": 2, "delete": 3, "pageup": 5, "pagedown": 6} | {
    f"f{number}": code for number, code in enumerate((15, 17, 18, 19, 20, 21, 23, 24), start=5)
}
_NAMED_KEYS = {
    "enter": "\r",
    "return": "\r",
    "tab": "\t",
    "shift+tab": "\x1b[Z",
    "esc": "\x1b",
    "escape": "\x1b",
    "space": " ",
    "backspace": "\x7f",
    "ctrl+space": "\x00",
    **{f"ctrl+{chr(64 + code).lower()}": chr(code) for code in range(32)},
    **{f"f{number}": f"\x1bO{letter}" for number, letter in enumerate("PQRS", start=1)},
    **{name: f"\x1b[{code}~" for name, code in _TILDE_KEYS.items()},
}


def encode_keys(keys: Sequence[str], application_cursor: bool = False) -> bytes:
    """`application_cursor` is the terminal mode (DECCKM) in which cursor keys have other codes."""
    return "".join(_encode(key, application_cursor) for key in keys).encode()


def is_key(key: str) -> bool:
    return (len(key) == 1 and key.isprintable()) or key.lower() in _CURSOR_KEYS or key.lower() in _NAMED_KEYS


def _encode(key: str, application_cursor: bool) -> str:
    if not is_key(key):
        raise LongwireError(
            "unknown_key",
            f"{key[:40]!r} is not a key, so none was sent. Give one character, ctrl+x, or one of: enter, "
            "esc, tab, shift+tab, space, backspace, delete, insert, up, down, left, right, home, end, "
            "pageup, pagedown, f1 to f12.",
        )
    if (name := key.lower()) in _CURSOR_KEYS:
        return ("\x1bO" if application_cursor else "\x1b[") + _CURSOR_KEYS[name]
    return _NAMED_KEYS.get(name, key)
