"""The names of the relay's keys. The 1 is the version of their format.

An account's keys share a hash tag, so Redis Cluster keeps them in one slot. docs/limits.md lists them.
"""

ACCOUNTS = "lw:1:accounts"
READMITTED = "lw:1:readmitted"
SERVED = "lw:1:served"


def ticket(signup: str) -> str:
    return f"lw:1:ticket:{signup}"


def of(account: str, name: str) -> str:
    return f"lw:1:{{{account}}}:{name}"


def parse(key: bytes) -> tuple[str, str]:
    """The account and the name that `of` was given."""
    account, _, name = key.decode().partition("{")[2].partition("}:")
    return account, name


def channel(account: str) -> str:
    return of(account, "wake")
