"""What one account may hold. Its own quota comes first, then the relay's, then the built-in limit."""

import re

import msgspec

from relay.errors import usage
from shared import limits

_BUILT_IN = {
    "hosts": "MAX_HOSTS",
    "messages": "ACCOUNT_MESSAGES",
    "bytes": "ACCOUNT_BYTES",
    "fates": "ACCOUNT_FATES",
    "feed_bytes": "ACCOUNT_FEED_BYTES",
    "call_bytes": "ACCOUNT_CALL_BYTES",
}
NAMES = tuple(_BUILT_IN)
_UNITS = {"": 1, "KiB": limits.KIB, "MiB": limits.MIB, "GiB": 1024 * limits.MIB}
_LARGEST = 2**53  # Lua counts exactly up to here


class Quota(msgspec.Struct, frozen=True):
    chosen: dict[str, int] = {}

    def __getitem__(self, name: str) -> int:
        return int(self.chosen.get(name, getattr(limits, _BUILT_IN[name])))


def parse_quota(text: str) -> Quota:
    return Quota({name: amount for name, amount in parse_changes(text).items() if amount is not None})


def parse_changes(text: str) -> dict[str, int | None]:
    """From `bytes=1GiB,hosts=default`. None stands for `default`."""
    changes: dict[str, int | None] = {}
    for change in text.replace(",", " ").split():
        name, _, amount = change.partition("=")
        if name not in NAMES:
            raise usage(f"{name[:40]!r} is not a quota. Give NAME=AMOUNT for any of {', '.join(NAMES)}.")
        changes[name] = None if amount == "default" else _parse_amount(name, amount)
    return changes


def format_amount(name: str, amount: int) -> str:
    for unit, size in reversed(_UNITS.items()):
        if name.endswith("bytes") and unit and amount >= size:
            return f"{amount / size:.4g}{unit}"
    return str(amount)


def _parse_amount(name: str, text: str) -> int:
    is_size = name.endswith("bytes")
    found = re.fullmatch(r"([0-9]{1,16})([KMG]iB)?", text)
    if not found or (found[2] and not is_size):
        example = "512MiB" if is_size else "10"
        raise usage(f"{text[:40]!r} is no amount of {name}. Give one such as {example}, or default.")
    amount = int(found[1]) * _UNITS[found[2] or ""]
    largest = limits.MAX_HOSTS if name == "hosts" else _LARGEST
    if amount > largest:
        raise usage(f"The quota of {name} is at most {largest}. Give less.")
    return amount
