"""Shares as text."""

from __future__ import annotations

from host_agent.cli_support import output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from host_agent.operations.results import ShareView


def share_table(shares: list[ShareView]) -> str:
    rows = [
        [
            each["id"][:8],
            each["user"],
            (each["account"] or "")[:8],
            each["role"],
            "end pending" if each.get("pending") else each["state"],
            each["expires_at"],
        ]
        for each in shares
    ]
    return output.table("SHARE WITH ACCOUNT ROLE STATE EXPIRES", rows)
