"""Checking a request against its operation's declaration."""

from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from host_agent.base import spec
from host_agent.base.channel import Json
from host_agent.base.client import API_VERSION
from host_agent.base.versions import VERSION
from host_agent.features.catalog import OPERATIONS
from shared.errors import LongwireError
from shared.payloads import Correspondent

T = TypeVar("T")
_UPGRADE = "Upgrade this host; its agents keep running."
_Text = Annotated[str, Meta(pattern=r"^[^\0]*\Z")]
_SHAPES: dict[str, Any] = {
    spec.TEXT: _Text,
    spec.FLAG: bool,
    spec.SWITCH: bool,
    spec.COUNT: Annotated[int, Meta(ge=0, le=2**31)],
    spec.DURATION: Annotated[float, Meta(ge=0, le=2**31)],
    spec.TEXTS: list[_Text],
    spec.REST: list[_Text],
    spec.DATA: Any,
}


class Request(Struct, frozen=True):
    v: int
    op: str
    args: Json = {}
    # From a process on this host
    token: str | None = None
    join_as: str | None = None
    cwd: str | None = None
    env: dict[str, str] | None = None
    wants_news: bool = False
    in_foreground: bool = False  # of its terminal
    files: list[_Text] = []  # those that the command has opened for this call
    # From another host
    caller: Correspondent | None = None


def parse_request(header: Json) -> tuple[Request, spec.Operation, Json]:
    if isinstance(version := header.get("v"), int) and version > API_VERSION:
        raise LongwireError("unsupported", f"That request is from a newer Longwire. {_UPGRADE}")
    request = convert(header, Request, "The request")
    operation = OPERATIONS.get(request.op)
    declared = [arg for arg in operation.args if arg.type != spec.ENCLOSURES] if operation else []
    known = {arg.name for arg in declared}
    unknown = [name for name, value in request.args.items() if name not in known and value]
    if operation is None or unknown:
        words = " ".join([request.op, *unknown])[:80]
        raise LongwireError(
            "unsupported",
            f"This host's Longwire ({VERSION}) doesn't know {words!r}, which may be from a newer one. "
            f"{_UPGRADE}",
        )
    args = {arg.name: _check(arg, request.args.get(arg.name)) for arg in declared if arg.type != spec.BODY}
    return request, operation, args


def convert(value: object, shape: type[T], what: str) -> T:
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        raise LongwireError("usage", f"{what} is not valid: {error}.") from None


def _check(arg: spec.Arg, value: object) -> object:
    if value is None:
        if arg.required:
            raise LongwireError("usage", f"`{arg.name}` is missing.")
        return [] if arg.type in (spec.TEXTS, spec.REST) else arg.default
    value = convert(value, _SHAPES[arg.type], f"`{arg.name}`")
    if arg.choices and value not in arg.choices:
        raise LongwireError("usage", f"`{arg.name}` must be one of {', '.join(arg.choices)}.")
    return value
