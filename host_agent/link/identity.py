"""The host's key file."""

from typing import Literal

from msgspec import Struct

from host_agent.base.home import write_private
from shared.codec import Malformed, decode, encode
from shared.errors import LongwireError
from shared.keys import HostKeys, Key


class _Versioned(Struct):
    version: int


class _KeyFile(Struct):
    version: Literal[1]
    signing: Key
    sealing: Key


def load_keys(path: str) -> HostKeys | None:
    try:
        with open(path, "rb") as file:
            data = file.read()
        if decode(data, _Versioned).version > 1:
            raise LongwireError("storage_failed", f"A newer Longwire wrote {path}. Upgrade this one.")
        saved = decode(data, _KeyFile)
    except FileNotFoundError:
        return None
    except (OSError, Malformed):
        raise LongwireError(
            "storage_failed", f"Can't read this host's keys in {path}. Restore that file from a backup."
        ) from None
    return HostKeys(saved.signing, saved.sealing)


def create_keys(path: str) -> HostKeys:
    keys = HostKeys.generate()
    write_private(path, encode(_KeyFile(1, keys.signer.seed, keys.sealing_seed)))
    return keys
