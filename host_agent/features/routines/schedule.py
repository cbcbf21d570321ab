"""When a schedule is next due."""

import os
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from msgspec import Struct

from shared import limits
from shared.errors import LongwireError

_EXAMPLE = 'Give minute, hour, day, month and weekday, as in "30 9 * * mon-fri".'


class Schedule(Struct, frozen=True):
    cron: str
    zone: str

    def next_after(self, moment: int) -> int:
        from cronsim import CronSim, CronSimError

        if len(self.cron.split()) != 5 or len(self.cron) > limits.MAX_CRON or not self.cron.isascii():
            raise self._invalid(f"it needs five fields, in at most {limits.MAX_CRON} ASCII characters")
        try:
            # In an hour that the clocks repeat, cronsim may first name a time in the earlier one.
            for due in CronSim(self.cron, datetime.fromtimestamp(moment // 1000, _zone(self.zone))):
                if (millis := int(due.timestamp()) * 1000) > moment:
                    return millis
        except (CronSimError, ValueError) as error:
            raise self._invalid(str(error).lower()) from None
        raise self._invalid("it is never due")

    def upcoming(self, moment: int, count: int) -> list[int]:
        return [moment := self.next_after(moment) for _ in range(count)]

    def in_words(self) -> str:
        """Such as "At 09:00 on Monday through Friday"."""
        from cronsim import CronSim, CronSimError

        try:
            return CronSim(self.cron, datetime.now(UTC)).explain()
        except (CronSimError, ValueError):  # another host wrote it
            return "At times that this host can't work out"

    def _invalid(self, why: str) -> LongwireError:
        return LongwireError("invalid_schedule", f"{self.cron[:60]!r} is not a schedule: {why}. {_EXAMPLE}")


def local_zone() -> str:
    """The name of this host's zone. A schedule keeps it, so that it doesn't move when a laptop travels."""
    for setting in (os.environ.get("TZ", "").lstrip(":"), os.path.realpath("/etc/localtime")):
        try:
            return _zone(setting.rpartition("zoneinfo/")[2]).key
        except LongwireError:
            continue
    raise LongwireError("invalid_schedule", "This host's time zone has no name. Give one with --zone.")


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise LongwireError(
            "invalid_schedule", f"This host knows no time zone {name[:60]!r}. Give one such as Europe/Oslo."
        ) from None
