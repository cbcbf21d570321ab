"""Tickets that create an account and admissions that restore one, both signed with the relay's secret."""

import hashlib
import hmac
import secrets

from relay.errors import Refused
from shared.tokens import SignupToken

_ID = 16
_EXPIRY = 6
_TAG = 16
ASK_OPERATOR = "Ask the relay's operator for a new one, from `longwire-relay invite`."


class TicketIssuer:
    def __init__(self, secret: str) -> None:
        self._key = hashlib.sha256(secret.encode(errors="surrogateescape")).digest()

    @property
    def fingerprint(self) -> str:
        """A value that tells two secrets apart without revealing either."""
        return self._tag(b"fingerprint", b"").hex()

    def issue(self, url: str, expires: int) -> SignupToken:
        signup = secrets.token_bytes(_ID)
        claim = signup + expires.to_bytes(_EXPIRY)
        return SignupToken(url, signup, claim + self._tag(b"ticket", claim))

    def check_ticket(self, ticket: bytes, now: int) -> str:
        """The ticket's id. Only Redis knows whether it has been used."""
        claim, tag = ticket[: _ID + _EXPIRY], ticket[_ID + _EXPIRY :]
        if not hmac.compare_digest(tag, self._tag(b"ticket", claim)):
            raise Refused("invalid_token", f"This relay did not issue that token. {ASK_OPERATOR}")
        if int.from_bytes(claim[_ID:]) <= now:
            raise Refused("invalid_token", f"That token has expired. {ASK_OPERATOR}")
        return claim[:_ID].hex()

    def admit(self, signup: str, account: str) -> bytes:
        return bytes.fromhex(signup) + self._tag(b"admission", bytes.fromhex(signup + account))

    def check_admission(self, admission: bytes, account: str) -> str:
        """The id of the ticket that created the account."""
        signup = admission[:_ID].hex()
        if not hmac.compare_digest(admission, self.admit(signup, account)):
            raise Refused(
                "not_allowed",
                "This relay did not admit the account, or its secret has changed. "
                "Ask its operator to put the former secret back.",
            )
        return signup

    def _tag(self, purpose: bytes, data: bytes) -> bytes:
        return hmac.digest(self._key, b"longwire/1/" + purpose + b"\0" + data, "sha256")[:_TAG]
