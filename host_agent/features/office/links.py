"""The tokens in the office's links. Only their hashes are stored, so no file gives an agent the link."""

import hashlib
import secrets
import time
from typing import Literal

from msgspec import Struct

from host_agent.store.database import Database
from host_agent.store.gap import LINKS_KEY
from shared import limits

Access = Literal["full", "read_only"]


class _Stored(Struct):
    port: int
    hashes: dict[str, Access]


class LinkTokens:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._stored = database.get(LINKS_KEY, _Stored)
        self._tokens: dict[Access, str] = {}
        self._ticket: tuple[str, str, float] | None = None

    @property
    def port(self) -> int | None:
        """The port that the links lead to, if there are any."""
        return self._stored.port if self._stored else None

    def token(self, access: Access, port: int) -> str:
        if port != self.port:
            self.void_all()  # open pages go on sending their tokens to a port that anyone may now take
        token = self._tokens.get(access) or secrets.token_hex(24)
        hashes = (self._stored.hashes if self._stored else {}) | {_hash(token): access}
        stored = _Stored(port, dict(list(hashes.items())[-limits.OFFICE_LINKS :]))
        self._database.put(LINKS_KEY, stored)
        self._stored, self._tokens[access] = stored, token
        return token

    def access_of(self, token: str) -> Access | None:
        return self._stored.hashes.get(_hash(token)) if self._stored else None

    def void_all(self) -> None:
        self._database.forget(LINKS_KEY)
        self._stored, self._tokens, self._ticket = None, {}, None

    def ticket_to(self, path: str) -> str:
        """A one-time stand-in for a link, since every process can read a browser's command line."""
        ticket = secrets.token_urlsafe(32)
        self._ticket = (_hash(ticket), path, time.monotonic() + limits.OFFICE_TICKET / 1000)
        return ticket

    def redeem(self, ticket: str) -> str | None:
        if self._ticket is None or self._ticket[0] != _hash(ticket):
            return None
        (_, path, deadline), self._ticket = self._ticket, None
        return path if time.monotonic() < deadline else None


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
