"""When a usage limit ends, as far as an agent's words say."""

import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

_UNITS = {"w": 604800, "d": 86400, "h": 3600, "m": 60, "s": 1}
_AFTER = re.compile(r"(?:again|resets?|retry\w*) (?:in|after) ~?((?:\d+ ?[wdhms][a-z]*,? ?)+)", re.IGNORECASE)
_AT = re.compile(
    r"(?:again|resets?)\D[^\n]{0,30}?\b(\d{1,2})(?::(\d\d))? ?([ap])m(?: \(([\w/]+)\))?", re.IGNORECASE
)


def seconds_until_reset(text: str, now: datetime) -> float | None:
    """Only the time of day is read, and a date is ignored: trying a day early only meets the limit again."""
    if spans := _AFTER.findall(text):
        return sum(
            int(count) * _UNITS[unit] for count, unit in re.findall(r"(\d+) ?([wdhms])", spans[-1].lower())
        )
    if not (times := _AT.findall(text)):
        return None
    hour, minute, half, zone = times[-1]
    try:
        now = now.astimezone(ZoneInfo(zone) if zone else None)
        reset = now.replace(
            hour=int(hour) % 12 + 12 * (half.lower() == "p"), minute=int(minute or 0), second=0
        )
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return None
    return ((reset - now) % timedelta(days=1)).total_seconds()
