"""How an agent's turn ended, and what sort of failure an error is."""

import re
from typing import Literal

from msgspec import Struct

Cause = Literal["limit", "login", "passing", "other"]

# Providers report a usage limit with a status of 400, 402, 403 or 429, so the words decide.
LIMIT_WORDS = re.compile(
    r"(usage|rate|session|weekly|daily|monthly|spend(ing)?)[ _-]?(limit|cap)"
    r"|(hit|reached) your (?!context|output)[\w -]*limit"
    r"|out of (extra usage|credits)|credit balance|quota|resource[ _]exhausted|too many requests",
    re.IGNORECASE,
)
_LOGIN = re.compile(r"unauthori[sz]ed|authentication|api[ _-]key|/login\b|not logged in", re.IGNORECASE)
_PASSING = re.compile(
    r"overloaded|unavailable|high demand|internal ?server|timed? ?out|connect", re.IGNORECASE
)
_STATUS = re.compile(r"(?:status|code|error|rejected)\W{1,4}([45]\d\d)\b", re.IGNORECASE)


class Failure(Struct, frozen=True):
    """An error that ended a turn."""

    text: str  # in the agent's own words
    status: int | None = None  # of the model's HTTP answer
    stated: Cause | None = None  # the agent's own verdict, where it gives one
    resets_at: int | None = None  # of a usage limit, in milliseconds since the epoch

    @property
    def cause(self) -> Cause:
        status = self.status or next(map(int, _STATUS.findall(self.text)), 0)
        if self.stated == "limit" or status in (402, 429) or LIMIT_WORDS.search(self.text):
            return "limit"
        if self.stated:
            return self.stated
        if status == 401 or (status in (0, 403) and _LOGIN.search(self.text)):
            return "login"
        is_passing = status == 408 or status >= 500 if status else _PASSING.search(self.text)
        return "passing" if is_passing else "other"


class FailureSign(Struct, frozen=True):
    """A field of an ACP update that marks the turn as failed, though it will end as a good one does."""

    keys: tuple[str, ...]  # the way to the field
    value: str


class Ending(Struct, frozen=True):
    message: str | None = None  # the model's last message
    failure: Failure | None = None
    interrupted: bool = False
