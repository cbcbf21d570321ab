"""One finding of `longwire doctor`."""

from typing import Literal

from msgspec import Struct


class Check(Struct, frozen=True):
    name: str
    state: Literal["ok", "warning", "failed"]
    detail: str
    fix: str | None = None


def ok(name: str, detail: str) -> Check:
    return Check(name, "ok", detail)


def warning(name: str, detail: str, fix: str) -> Check:
    return Check(name, "warning", detail, fix)


def failed(name: str, detail: str, fix: str) -> Check:
    return Check(name, "failed", detail, fix)


def refused(name: str, message: str) -> Check:
    """An error's message ends with the next step."""
    detail, _, fix = message.rpartition(". ")
    return failed(name, f"{detail}.", fix) if detail else failed(name, message, "See `longwire logs`.")
