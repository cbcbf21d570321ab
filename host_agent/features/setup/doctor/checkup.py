"""The checks of `doctor` that only the daemon can make: its way to the relay, each host and each agent."""

import asyncio
import os
import ssl
import time
from collections.abc import Iterator

import msgspec
from websockets.exceptions import ConnectionClosed

from host_agent.access.party import THE_PERSON
from host_agent.agents.delivery_way import check_way
from host_agent.agents.registry import Registry
from host_agent.agents.supervisor import Supervisor
from host_agent.base.checks import Check, failed, ok, refused, warning
from host_agent.base.clock import now, rfc3339
from host_agent.base.proxies import proxy_variables, without_password
from host_agent.base.versions import VERSION, release
from host_agent.link.account import HERE, Enrollment
from host_agent.link.dial import check_hello, dial, not_a_relay, proxy_for
from host_agent.link.parts import LinkParts
from host_agent.link.relay_link import LINK
from host_agent.operations.call import Answer, Call
from host_agent.operations.remote import Remote
from shared import limits
from shared.errors import LongwireError
from shared.urls import is_loopback

_PATIENCE = 10.0
_NOTABLE_SKEW = limits.MINUTE
_EXPIRES_SOON = 0.1  # of a certificate's life; some last only hours
_AT_FAULT = {"relay_untrusted": "tls", "invalid_ca": "tls", "invalid_proxy": "proxy", "clock_skew": "clock"}
_OTHER_PROXIES = warning(
    "proxy variables",
    "The daemon has other ones than this shell.",
    "To give it these, run `longwire down && longwire up`, or with a service `longwire service install`.",
)


class CheckupOperations:
    def __init__(
        self, network: LinkParts, remote: Remote, registry: Registry, supervisor: Supervisor
    ) -> None:
        self._registry = registry
        self._supervisor = supervisor
        self._account = network.account
        self._link = network.link
        self._events = network.events
        self._follow_ups = network.follow_ups
        self._remote = remote

    async def ping(self, call: Call, data: object) -> Answer:
        return Answer({"version": VERSION})

    async def checkup(self, call: Call, proxies: object) -> Answer:
        """`proxies` are the caller's variables."""
        stuck = [
            warning("follow-ups", text, "See `longwire logs`.") for text in self._follow_ups.complaints()
        ]
        return Answer(msgspec.to_builtins([*await self._checks(proxies), *self._ways(), *stuck]))

    def _ways(self) -> Iterator[Check]:
        for card in self._registry.cards():
            if driver := self._supervisor.running(card.id):
                yield check_way(card, driver, self._registry.setup(card.id))

    async def _checks(self, proxies: object) -> list[Check]:
        if (enrollment := self._account.enrollment) is None:
            return [ok("relay", "none: this host works alone until you run `longwire enroll`")]
        checks = await _probe(enrollment)
        if not is_loopback(enrollment.url) and proxies != proxy_variables(os.environ):
            checks.append(_OTHER_PROXIES)
        is_reachable = all(check.state != "failed" for check in checks)
        if is_reachable and self._link.state == "disconnected":
            self._link.hurry()
            await self._events.until(lambda: self._link.state != "disconnected", LINK, timeout=3)
        await self._link.sync()
        if is_reachable or self._account.is_revoked(HERE):
            checks.append(await self._membership())
        if self._link.state == "connected":
            checks += await asyncio.gather(*map(self._round_trip, self._account.peers()))
        return checks

    async def _membership(self) -> Check:
        try:
            await self._link.require()
        except LongwireError as error:
            return refused("account", error.message)
        return ok("account", f"logged in as {self._account.name}, and not revoked")

    async def _round_trip(self, host: str) -> Check:
        name, began = self._account.name_of(host), time.monotonic()
        title = f"host {name}"
        if self._account.state_of(host) != "online":
            seen = self._account.last_seen(host)
            since = f" since {rfc3339(seen)[:19]} UTC" if seen else ""
            fix = f"Run `longwire doctor` there. If it is gone for good, run `longwire revoke {name}`."
            return warning(title, f"It is offline{since}, and messages to it wait.", fix)
        try:
            async with asyncio.timeout(_PATIENCE):
                answer = await self._remote.invoke(THE_PERSON, host, "ping", None)
        except (TimeoutError, LongwireError) as error:
            if isinstance(error, LongwireError) and error.code == "not_allowed":
                return ok(title, "it answers, and its `hosts` setting keeps this host out")
            why = error.message if isinstance(error, LongwireError) else "It is online, but doesn't answer."
            return failed(title, why, "Run `longwire doctor` there.")
        trip = f"a sealed round trip took {(time.monotonic() - began) * 1000:.0f} ms"
        theirs = str(answer.result.get("version"))[:40] if isinstance(answer.result, dict) else "unknown"
        if theirs == VERSION:
            return ok(title, trip)
        older = name if release(theirs) < release(VERSION) else "this host"
        return warning(
            title, f"It runs Longwire {theirs}, and this host {VERSION}; {trip}.", f"Upgrade {older}."
        )


async def _probe(enrollment: Enrollment) -> list[Check]:
    """A connection of its own, since the daemon's may be from before a fault, or before its repair."""
    url = enrollment.url
    try:
        async with await dial(url, enrollment.ca) as socket, asyncio.timeout(_PATIENCE):
            skew = now() - check_hello(url, await socket.recv(decode=False)).now
            certificate = socket.transport.get_extra_info("peercert")
        proxy = proxy_for(url)
    except (TimeoutError, ConnectionClosed):
        return [refused("relay", not_a_relay(url).message)]
    except LongwireError as error:
        return [refused(_AT_FAULT.get(error.code, "relay"), error.message)]
    return [
        ok("relay", f"{url} answers"),
        ok("proxy", without_password(proxy) if proxy else "none is used"),
        _tls(enrollment, certificate),
        _clock(skew),
    ]


def _tls(enrollment: Enrollment, certificate: dict[str, str] | None) -> Check:
    if not certificate:
        return ok("tls", "none, on loopback" if is_loopback(enrollment.url) else "none, on a private network")
    start, end = (ssl.cert_time_to_seconds(certificate[edge]) * 1000 for edge in ("notBefore", "notAfter"))
    if end - now() < (end - start) * _EXPIRES_SOON:
        detail = f"The relay's certificate expires at {rfc3339(end)[:19]} UTC."
        return warning("tls", detail, "Have the relay's operator renew it.")
    usual = "SSL_CERT_FILE" if os.environ.get("SSL_CERT_FILE") else "the system's authorities"
    authority = "your private authority" if enrollment.ca else usual
    return ok("tls", f"trusted by {authority}, until {rfc3339(end)[:10]}")


def _clock(skew: int) -> Check:
    if abs(skew) < _NOTABLE_SKEW:
        return ok("clock", f"within {abs(skew) // 1000 + 1} s of the relay's")
    return warning(
        "clock",
        f"It is {abs(skew) // 1000} s {'ahead of' if skew > 0 else 'behind'} the relay's. "
        "At 5 minutes, work across hosts stops.",
        "Switch on network time where it is wrong, as with `timedatectl set-ntp true`.",
    )
