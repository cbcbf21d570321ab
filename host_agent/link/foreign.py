"""The ids that stand for hosts of other accounts, which have the form `SHARE:ID:NAME.USER`."""

from shared.errors import LongwireError


def foreign_host(share: str, host: str, name: str, user: str) -> str:
    """The id of a host as seen through one share. No id in a roster has this form."""
    return f"{share}:{host}:{name}.{user}"


def share_of(foreign: str) -> str:
    return foreign.split(":")[0]


def real_id(foreign: str) -> str:
    return foreign.split(":")[1]


def user_of(host: str) -> str | None:
    """The user whose host it is, or None for a host of this account."""
    return host.partition(".")[2] or None


def other_user(what: str, host: str) -> LongwireError:
    return LongwireError(
        "other_user",
        f"{what} is {user_of(host)}'s, and a shared Task lets you reach only your own agents and hosts. "
        "Ask them, or as an editor write a note.",
    )
