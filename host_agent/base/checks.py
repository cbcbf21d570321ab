"""One finding of `longwire doctor`."""

from typing import Literal, TypedDict


class Check(TypedDict):
    """One finding of `doctor`."""

    name: str
    state: Literal["ok", "warning", "failed"]
    detail: str
    fix: str | None


def ok(name: str, detail: str) -> Check:
    return Check(name=name, state="ok", detail=detail, fix=None)


def warning(name: str, detail: str, fix: str) -> Check:
    return Check(name=name, state="warning", detail=detail, fix=fix)


def failed(name: str, detail: str, fix: str) -> Check:
    return Check(name=name, state="failed", detail=detail, fix=fix)


def refused(name: str, message: str) -> Check:
    """A failed check from an error's message, whose last sentence is the next step."""
    detail, _, fix = message.rpartition(". ")
    return failed(name, f"{detail}.", fix) if detail else failed(name, message, "See `longwire logs`.")
