"""The names of the relay's keys. The 1 is the version of their format.

An account's keys share a hash tag, so Redis Cluster keeps them in one slot.
docs/internals/storage.md lists them.
Scripts are given names within the account, as `of_envelopes` and `of_feed` return them.
"""

from collections.abc import Iterable

FORMAT = "lw:format"  # this key is absent while the format's version is 1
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


def of_envelopes(names: Iterable[str]) -> list[str]:
    """The three keys of each envelope, as `each_envelope` in lua/parts/envelopes.lua takes them."""
    return [key for name in names for key in (f"fate:{name}", f"chunks:{name}", f"order:{name[:32]}")]


def of_feed(feed: str, host: str) -> dict[str, str]:
    """A feed's keys, under the names by which the scripts know them."""
    return {
        "feed_values": f"feed:{feed}:values",
        "feed_order": f"feed:{feed}:order",
        "feed_fields": f"feed:{feed}:fields:{host}",
    }
