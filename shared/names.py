"""Names and ids. They reach terminals, paths and Redis keys, so their alphabets are small."""

import re
import secrets
from typing import Annotated

from msgspec import Meta

from shared.errors import LongwireError

_NAME = r"^[a-z][a-z0-9_-]{0,31}\Z"
_HOST_NAME = r"^[a-z0-9][a-z0-9_-]{0,31}\Z"

Name = Annotated[str, Meta(pattern=_NAME)]
HostName = Annotated[str, Meta(pattern=_HOST_NAME)]
Id = Annotated[str, Meta(pattern=r"^[0-9a-f]{32}\Z")]
Hash = Annotated[str, Meta(pattern=r"^[0-9a-f]{64}\Z")]
Count = Annotated[int, Meta(ge=0, le=2**53)]  # Lua and JavaScript count exactly up to here
Millis = Count  # since 1970


class IsTime:
    """Marks a string in a result as a time in RFC 3339, in UTC."""


def new_id() -> str:
    return secrets.token_hex(16)


def abbreviates(typed: str, id: str) -> bool:
    """Whether `typed` stands for that id. With fewer digits, a mistyped name could pass for one."""
    return len(typed) >= 4 and id.startswith(typed)


def check_name(name: str, what: str = "an agent") -> str:
    if not re.match(_NAME, name):
        raise _invalid(name, what, "a lower-case letter")
    return name


def check_host_name(name: str) -> str:
    if not re.match(_HOST_NAME, name):
        raise _invalid(name, "a host", "a lower-case letter or digit")
    return name


def tidy(text: str) -> str:
    """The nearest thing to `text` that is made of a name's characters."""
    return re.sub(r"[^a-z0-9_-]+", "-", text.lower()).strip("-_")[:32]


def _invalid(name: str, what: str, start: str) -> LongwireError:
    near = tidy(name).lstrip("0123456789-_")
    return LongwireError(
        "invalid_name",
        f"{name[:40]!r} can't name {what}. Use {start}, then up to 31 lower-case letters, digits, - or _"
        + (f", such as {near}." if near else "."),
    )
