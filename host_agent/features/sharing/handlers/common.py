"""What offering a share and joining one both need."""

import getpass
from contextlib import suppress

from host_agent.agents.shares import Shares
from host_agent.link.account import Account
from shared import limits
from shared.errors import LongwireError
from shared.names import check_name, tidy


def check_room(shares: Shares, task: str) -> None:
    if len(shares.of_task(task)) >= limits.MAX_COLLABORATORS:
        raise LongwireError(
            "too_many",
            f"A Task has at most {limits.MAX_COLLABORATORS} other people and open tokens. Unshare some.",
        )
    if sum(share.state != "ended" for share in shares.all().values()) >= limits.MAX_SHARES:
        raise LongwireError("too_many", f"An account has at most {limits.MAX_SHARES} shares. End some.")


def own_name(account: Account, given: str | None) -> str:
    if given is not None:
        return check_name(given, "a person")
    with suppress(OSError, KeyError):
        return tidy(getpass.getuser()) or account.name
    return account.name


def with_article(role: str) -> str:
    return f"{'a' if role == 'viewer' else 'an'} {role}"
