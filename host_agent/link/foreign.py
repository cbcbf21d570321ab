"""What stands for another account's host, wherever a host's id is kept: `SHARE:ID:NAME.USER`."""

from shared.errors import LongwireError


def foreign_host(share: str, host: str, name: str, user: str) -> str:
    """As seen through one share. No roster of ours can hold it."""
    return f"{share}:{host}:{name}.{user}"


def share_of(foreign: str) -> str:
    return foreign.split(":")[0]


def real_id(foreign: str) -> str:
    return foreign.split(":")[1]


def user_of(host: str) -> str | None:
    """Whose host it is. None for one of this account."""
    return host.partition(".")[2] or None


def other_user(what: str, host: str) -> LongwireError:
    return LongwireError(
        "other_user",
        f"{what} is {user_of(host)}'s, and a shared Task lets you reach only your own agents and hosts. "
        "Ask them, or as an editor write a note.",
    )
