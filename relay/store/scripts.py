"""Loads the Lua scripts in lua/, and runs them with named keys and arguments.

A script writes `key.roster` and `arg.host`; the names that it mentions are what it is passed, so it can't
touch a key that is not declared. A key is the account's key of that name, unless the caller gives another.
What follows the named ones is in `more_keys` and `more_args`. A line `-- include NAME` pastes in a part.
"""

import hashlib
import re
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

from relay.store import keys
from relay.store.redis_connection import Argument, CommandFailed, RedisCaller

_PREAMBLE = """\
local key, arg = {{{keys}}}, {{{args}}}
local more_keys, more_args = {{}}, {{}}
for i = {first_key}, #KEYS do more_keys[i - {first_key} + 1] = KEYS[i] end
for i = {first_arg}, #ARGV do more_args[i - {first_arg} + 1] = ARGV[i] end
"""
# Every script declares this key, which never exists, so that none starts while its slot migrates. Cluster
# would run one whose keys all exist, and abort it halfway if it emptied a key and then wrote to it.
_ABSENT = "absent"


class Script:
    def __init__(self, name: str) -> None:
        body = _read(name)
        self._keys = sorted(set(re.findall(r"\bkey\.(\w+)", body)))
        self._args = sorted(set(re.findall(r"\barg\.(\w+)", body)))
        preamble = _PREAMBLE.format(
            keys=", ".join(f"{name} = KEYS[{i}]" for i, name in enumerate(self._keys, 1)),
            args=", ".join(f"{name} = ARGV[{i}]" for i, name in enumerate(self._args, 1)),
            first_key=len(self._keys) + 2,
            first_arg=len(self._args) + 1,
        )
        self._source = preamble + body
        self._sha = hashlib.sha1(self._source.encode(), usedforsecurity=False).hexdigest()

    async def run(
        self,
        redis: RedisCaller,
        account: str,
        args: Mapping[str, Argument],
        named_keys: Mapping[str, str] = {},
        more_keys: Sequence[str] = (),
        more_args: Sequence[Argument] = (),
    ) -> Any:
        declared = [*map(named_keys.get, self._keys, self._keys), _ABSENT, *more_keys]
        values, prefix = {"channel": keys.channel(account), **args}, keys.of(account, "")
        tail = (
            len(declared),
            *[prefix + name for name in declared],
            *[values[name] for name in self._args],
            *more_args,
        )
        try:
            return await redis.call("EVALSHA", self._sha, *tail)
        except CommandFailed as error:
            if not error.cause.startswith("NOSCRIPT"):
                raise
        return await redis.call("EVAL", self._source, *tail)


def _read(name: str) -> str:
    source = (files("relay.store") / "lua" / f"{name}.lua").read_text()
    return re.sub(r"(?m)^-- include (\w+)$", lambda found: _read(f"parts/{found[1]}"), source)
