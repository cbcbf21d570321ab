"""Durations as people write them: `90`, `2s`, `15m`, `24h`."""

from shared import limits
from shared.errors import LongwireError

_UNITS = {"d": 86400.0, "h": 3600.0, "m": 60.0, "s": 1.0, "ms": 0.001}


def parse_duration(text: str) -> float:
    """The duration in seconds."""
    written = text.strip().lower()
    number = written.rstrip("dhms")
    unit = written[len(number) :] or "s"
    if unit in _UNITS and number.isascii() and number.replace(".", "", 1).isdigit():
        seconds = float(number) * _UNITS[unit]
        if seconds <= limits.MAX_DURATION / 1000:
            return seconds
    raise LongwireError(
        "invalid_duration", f"{text[:40]!r} is not a duration. Give seconds, or a unit: 90, 2s, 15m, 24h."
    )


def format_duration(seconds: float) -> str:
    """The largest unit that gives a whole number, so that it parses back."""
    for unit in ("h", "m"):
        if seconds >= _UNITS[unit] and seconds % _UNITS[unit] == 0:
            return f"{seconds / _UNITS[unit]:.0f}{unit}"
    return f"{seconds:f}".rstrip("0").rstrip(".") + "s"
