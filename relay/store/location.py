"""What a Redis URL says: which servers to ask first, and how to log in to them.

The `redis` package's parser won't do: it has no form for Sentinel or Cluster, reads a + in an option as a
space, takes a mistyped database for 0, and lets an option turn off the check of certificates.
"""

import ssl
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from relay.errors import usage

Kind = Literal["server", "sentinel", "cluster"]

_FORMS: dict[Kind, str] = {
    "server": "redis://HOST:PORT, rediss://HOST:PORT or unix:///PATH",
    "sentinel": "redis+sentinel://HOST:PORT,HOST:PORT,HOST:PORT/NAME",
    "cluster": "redis+cluster://HOST:PORT,HOST:PORT",
}
_SCHEMES: dict[str, Kind] = {
    "redis": "server",
    "rediss": "server",
    "unix": "server",
    "redis+sentinel": "sentinel",
    "rediss+sentinel": "sentinel",
    "redis+cluster": "cluster",
    "rediss+cluster": "cluster",
}
_OPTIONS: dict[Kind, tuple[str, ...]] = {
    "server": ("username", "password", "db"),
    "sentinel": ("username", "password", "db", "sentinel_username", "sentinel_password"),
    "cluster": ("username", "password"),
}
_TLS_OPTIONS = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")


class Address(NamedTuple):
    host: str  # or the path of a Unix socket, which has no port
    port: int | None

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return self.host if self.port is None else f"{host}:{self.port}"


@dataclass(frozen=True)
class Tls:
    authority: str | None
    certificate: str | None
    key: str | None

    def context(self) -> ssl.SSLContext:
        """Read the files anew for each connection, so that renewing them takes no restart."""
        context = ssl.create_default_context(cafile=self.authority)
        if self.certificate:
            context.load_cert_chain(self.certificate, self.key, password="")  # never prompt
        return context


@dataclass(frozen=True)
class ConnectOptions:
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    database: int = 0
    tls: Tls | None = None


@dataclass(frozen=True)
class Location:
    kind: Kind
    addresses: tuple[Address, ...]
    options: ConnectOptions
    name: str = ""  # the sentinels' name for the primary
    sentinel_options: ConnectOptions = ConnectOptions()


def parse_location(url: str) -> Location:
    """No error repeats any part of the URL, because a misplaced password could be anywhere in it."""
    scheme, separator, rest = url.partition("://")
    if not separator or (kind := _SCHEMES.get(scheme)) is None:
        raise usage(
            f"That is not a Redis URL. Give {_FORMS['server']}; for Sentinel, {_FORMS['sentinel']}; "
            f"for Cluster, {_FORMS['cluster']}."
        )
    try:
        return _parse(kind, scheme, rest)
    except ValueError:
        raise usage(
            f"That is not a Redis URL. Give {_FORMS[kind]}, and percent-encode any password."
        ) from None


def _parse(kind: Kind, scheme: str, rest: str) -> Location:
    rest, _, query = rest.partition("?")
    authority, slash, path = rest.partition("/")
    credentials, _, hosts = authority.rpartition("@")
    username, _, password = map(unquote, credentials.partition(":"))
    encrypted = scheme.startswith("rediss")
    given = _parse_query(query, _OPTIONS[kind], encrypted)

    addresses: tuple[Address, ...]
    name = database = ""
    if scheme == "unix":
        addresses = (Address(unquote(slash + path), None),)
    else:
        port = 26379 if kind == "sentinel" else 6379
        addresses = tuple(dict.fromkeys(_address(host, port) for host in hosts.split(",")))
        name, _, database = path.partition("/") if kind == "sentinel" else ("", "", path)
    database = given.get("db") or database.removesuffix("/") or "0"
    if not database.isdecimal() or not addresses[0].host or (kind == "server" and len(addresses) > 1):
        raise ValueError
    if kind == "sentinel" and not name:
        raise usage(f"The URL lacks the name that the sentinels give the primary. Give {_FORMS[kind]}.")
    if kind == "cluster" and int(database):
        raise usage("The relay uses only database 0 of a Cluster. Leave the number out.")

    tls = Tls(*map(given.get, _TLS_OPTIONS)) if encrypted else None
    options = ConnectOptions(
        given.get("username") or username or None,
        given.get("password") or password or None,
        int(database),
        tls,
    )
    sentinel_options = replace(
        options,
        username=given.get("sentinel_username"),
        password=given.get("sentinel_password"),
        database=0,
    )
    return Location(kind, addresses, options, unquote(name), sentinel_options)


def _parse_query(query: str, known: tuple[str, ...], encrypted: bool) -> dict[str, str]:
    given = dict(parse_qsl(query.replace("+", "%2B")))  # a password's + is no space
    if not encrypted and given.keys() & _TLS_OPTIONS:
        raise usage("The URL has TLS options, but doesn't ask for TLS. Begin it with rediss, not redis.")
    if given.keys() - {*known, *_TLS_OPTIONS}:
        raise usage(f"The URL has an unknown option. It may have {', '.join(known + _TLS_OPTIONS)}.")
    if "ssl_keyfile" in given and "ssl_certfile" not in given:
        raise usage("The URL has ssl_keyfile alone. Give ssl_certfile too.")
    return given


def _address(text: str, usual_port: int) -> Address:
    parts = urlsplit(f"//{text}")
    if not parts.hostname or parts.netloc != text or parts.port == 0 or "\0" in text:
        raise ValueError
    parts.hostname.encode("idna")  # as the resolver will
    return Address(parts.hostname, parts.port or usual_port)
