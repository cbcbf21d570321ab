"""A watch's row, and what one look at a pull request asks."""

import re
from typing import Annotated, Literal

from msgspec import Meta, Struct

from host_agent.link.account import HERE
from host_agent.link.tables import ReportRow
from shared.errors import LongwireError
from shared.names import Id, Millis, Name

Until = Literal["checks", "review", "any"]

_REPOSITORY = r"[A-Za-z0-9][A-Za-z0-9_-]{0,38}/(?!\.\.?(?:[/#]|\Z))[A-Za-z0-9._-]{1,100}"
_PULL = re.compile(
    rf"(?:https?://(?P<site>[^/]+)/)?(?P<repository>{_REPOSITORY})"
    r"(?(site)/pull/|#)(?P<number>[1-9][0-9]{0,8})(?(site)(?:[/?#].*)?)"
)


class PullQuery(Struct, frozen=True, omit_defaults=True):
    repository: Annotated[str, Meta(pattern=rf"^{_REPOSITORY}\Z")]
    number: Annotated[int, Meta(ge=1)]
    until: Until
    site: str | None = None  # from the address that was given; only compared with `github.api`
    known_reviews: tuple[int, ...] | None = None  # None at the first look

    @property
    def label(self) -> str:
        return f"{self.repository}#{self.number}"

    @property
    def url(self) -> str:
        return f"https://{self.site}/{self.repository}/pull/{self.number}"


class PullWatch(ReportRow, frozen=True, kw_only=True):
    """A watch lives on its agent's host, so that ending it and waking the agent are one transaction."""

    task: Name
    agent: Id
    query: PullQuery
    via_host: str = HERE
    creator: str
    created_at: Millis
    gap: Millis = 0  # `gap_end` when it was added, so that a later restore shows
    progress: str = ""
    trouble: str | None = None
    outcome: str | None = None
    ended_at: Millis | None = None
    message: Id | None = None


def parse_pull(text: str, until: Until) -> PullQuery:
    if not (found := _PULL.fullmatch(text)):
        raise LongwireError("usage", f"{text[:80]!r} is not a pull request. Write OWNER/REPO#NUMBER.")
    site = found["site"] and found["site"].lower().removeprefix("www.")
    return PullQuery(found["repository"], int(found["number"]), until, site)
