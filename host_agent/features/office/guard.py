"""Who may speak to the office's server, and what its page may load."""

import re
import secrets
from collections.abc import Callable
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler

from host_agent.features.office.links import Access, LinkTokens
from shared.errors import LongwireError, ReportedError, not_allowed

NONCE = web.RequestKey("nonce", str)

# Any port, because an SSH tunnel may have another at its near end.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?")
_STATUSES = {"invalid_token": 401, "not_allowed": 403, "too_large": 413, "internal": 500}
_HEADERS = {
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class RequestGuard:
    def __init__(self, links: LinkTokens, other_origins: Callable[[], list[str]]) -> None:
        self._links = links
        self._other_origins = other_origins

    def access_of(self, request: web.Request) -> Access:
        scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
        token = bearer if scheme.lower() == "bearer" else request.query.get("token", "")
        if access := self._links.access_of(token):
            return access
        raise LongwireError(
            "invalid_token", "This link has no token, or an old one. Run `longwire office` for a new link."
        )

    @web.middleware
    async def check(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            self._check_origin(request)
            return await handler(request)
        except ReportedError as error:
            status = status_of(error.code)
            if request.path.startswith("/api/"):
                return web.json_response(error.as_json(), status=status)
            return web.Response(text=f"{error.message}\n", status=status)

    async def add_headers(self, request: web.Request, response: web.StreamResponse) -> None:
        host = request.headers.get("Host", "")
        sockets = f" ws://{host} wss://{host}" if self._is_own(host) else ""
        nonce = request.get(NONCE) or secrets.token_urlsafe(16)
        response.headers.update(_HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        response.headers["Content-Security-Policy"] = (
            f"default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{nonce}'; img-src 'self' data:; "
            f"font-src 'self'; connect-src 'self'{sockets}; base-uri 'none'; form-action 'none'; "
            "frame-ancestors 'none'"
        )

    def _check_origin(self, request: web.Request) -> None:
        """`Host` stops a site that points its own name at loopback, and `Origin` one that calls across."""
        host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
        if not self._is_own(host):
            raise not_allowed(
                "The office answers only as 127.0.0.1 or localhost. For another address, add it to the "
                "`office.origins` setting."
            )
        own = [f"http://{host}"] if _LOOPBACK.fullmatch(host) else []
        if origin is not None and origin not in (*own, *self._other_origins()):
            raise not_allowed("Only the office's own page may call it. Open the link from `longwire office`.")

    def _is_own(self, host: str) -> bool:
        others = (urlsplit(origin).netloc for origin in self._other_origins())
        return bool(_LOOPBACK.fullmatch(host)) or host in others


def status_of(code: str) -> int:
    return _STATUSES.get(code, 400)
