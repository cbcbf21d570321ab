"""Codex's account of a failed turn, which its server and its history spell in different cases."""

from typing import Protocol

from host_agent.kind_support.endings import Cause, Failure

# A name, or a name with details such as the HTTP status.
ErrorInfo = str | dict[str, object] | None

EMPTY_TURN = "Codex ended the turn without taking it, as it does when a prompt hook refuses."

_CAUSES: dict[str, Cause] = {
    "unauthorized": "login",
    "serveroverloaded": "passing",
    "internalservererror": "passing",
    "flexunavailable": "passing",
    "policycapacityunavailable": "passing",
    "contextwindowexceeded": "other",
    "sessionbudgetexceeded": "other",
}


class UsageWindow(Protocol):
    """One of a plan's usage limits."""

    @property
    def used_percent(self) -> float: ...

    @property
    def resets_at(self) -> int | None: ...


def reset_time(*windows: UsageWindow | None) -> int | None:
    """When the last of the limits that are used up resets, in milliseconds since the epoch."""
    spent = (each for each in windows if each and each.used_percent >= 100)
    return max((each.resets_at * 1000 for each in spent if each.resets_at), default=None)


def failure(message: str, info: ErrorInfo, resets_at: int | None = None) -> Failure:
    name, details = next(iter(info.items()), ("", None)) if isinstance(info, dict) else (info or "", None)
    name = name.replace("_", "").lower()
    fields = details if isinstance(details, dict) else {}
    status = fields.get("httpStatusCode") or fields.get("http_status_code")
    cause = "limit" if name.endswith("limitexceeded") else _CAUSES.get(name)
    return Failure(
        message, status if isinstance(status, int) else None, cause, resets_at if cause == "limit" else None
    )
