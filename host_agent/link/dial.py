"""Opening a socket to a relay, and saying plainly why that failed."""

import ssl

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import InvalidStatus, WebSocketException

from host_agent.base.clock import now
from shared import limits, wire
from shared.codec import Malformed
from shared.errors import LongwireError
from shared.urls import CONNECT_PATH, is_loopback

_PATIENCE = 10.0


async def dial(url: str, ca: str | None) -> ClientConnection:
    try:
        return await connect(
            url + CONNECT_PATH,
            ssl=_tls(ca) if url.startswith("wss:") else None,
            proxy=None if is_loopback(url) else True,
            compression=None,
            max_size=4 * limits.MAX_FRAME,
            open_timeout=_PATIENCE,
            close_timeout=1,
            ping_interval=limits.PING_INTERVAL / 1000,
            ping_timeout=limits.PING_INTERVAL / 1000,
        )
    except ssl.SSLCertVerificationError as error:
        raise LongwireError(
            "relay_untrusted",
            f"The certificate of {url} isn't trusted ({error.verify_message}). If a private authority "
            "issued it, enroll with --ca FILE.",
        ) from None
    except InvalidStatus as error:
        status = error.response.status_code
        if status == 429 or status >= 500:
            raise unreachable(url, f"HTTP {status}") from None
        raise not_a_relay(url) from None
    except OSError as error:
        raise unreachable(url, _reason(error)) from None
    except (WebSocketException, ValueError) as error:
        if isinstance(error.__cause__, EOFError | OSError):
            raise unreachable(url, "it closed the connection") from None
        raise not_a_relay(url) from None


def check_hello(url: str, data: bytes) -> wire.Hello:
    try:
        hello, _ = wire.read_response(data)
    except Malformed:
        raise not_a_relay(url) from None
    if isinstance(hello, wire.Refusal):
        raise unreachable(url, f"it says {hello.message[:200]!r}")
    if not isinstance(hello, wire.Hello):
        raise not_a_relay(url)
    if hello.oldest_protocol > wire.PROTOCOL or hello.protocol < wire.OLDEST_PROTOCOL:
        older = "this host" if hello.oldest_protocol > wire.PROTOCOL else "the relay"
        raise LongwireError(
            "protocol_mismatch", f"This host and the relay at {url} share no protocol. Upgrade {older}."
        )
    if abs(skew := now() - hello.now) > limits.CLOCK_SKEW:
        raise LongwireError(
            "clock_skew",
            f"This host's clock is {abs(skew) // limits.MINUTE} minutes "
            f"{'ahead of' if skew > 0 else 'behind'} "
            "the relay's, and the limit is 5. Set the one that is wrong.",
        )
    return hello


def unreachable(url: str, why: str) -> LongwireError:
    return LongwireError(
        "relay_unreachable",
        f"Can't reach the relay at {url} ({why}). Check that it is running and that this host can reach it.",
    )


def not_a_relay(url: str) -> LongwireError:
    return LongwireError(
        "not_a_relay",
        f"Something answers at {url}, but it isn't a Longwire relay. Check the relay's --public-url, "
        "and that "
        "any proxy before it passes WebSockets.",
    )


def _tls(ca: str | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cadata=ca)
    except (ssl.SSLError, ValueError, TypeError):
        raise LongwireError(
            "invalid_ca", "The --ca file holds no certificate. Give the authority's root certificate, in PEM."
        ) from None


def _reason(error: OSError) -> str:
    if isinstance(error, ConnectionRefusedError):
        return "connection refused"
    return "no answer" if isinstance(error, TimeoutError) else str(error.strerror or error)[:200]
