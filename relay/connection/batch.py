"""Requests in a row that one script can serve: claims, publishes, or small messages for one receiver."""

from relay.store.mailbox import Envelope
from shared import limits, wire

Payload = memoryview | Envelope

# A reset may also have many records to drop.
_PUBLISH_WEIGHT, _RECORD_WEIGHT = limits.CHUNK // 8, limits.CHUNK // limits.MAX_BATCH


class Batch:
    """It has no more bytes than one large request, so it holds up other accounts no longer."""

    def __init__(self, request: wire.Frame, payload: Payload) -> None:
        self.requests = [request]
        self.payloads = [payload]
        self._sort = _sort_of(request, payload)
        self._size = _size_of(request, payload)

    def add(self, request: wire.Frame, payload: Payload) -> bool:
        """False if it must begin a batch of its own."""
        size = self._size + _size_of(request, payload)
        if self._sort is None or self._sort != _sort_of(request, payload) or size > limits.CHUNK:
            return False
        self.requests.append(request)
        self.payloads.append(payload)
        self._size = size
        return True


def _sort_of(request: wire.Frame, payload: Payload) -> str | None:
    """Receipts stay apart, because a full Redis that lets one in lets in all else in its script."""
    if isinstance(payload, Envelope):
        return payload.header.receiver if payload.tracked and payload.is_whole else None
    return type(request).__name__ if isinstance(request, wire.Claim | wire.Publish) else None


def _size_of(request: wire.Frame, payload: Payload) -> int:
    if isinstance(request, wire.Publish):
        return _PUBLISH_WEIGHT + sum(len(record.value) + _RECORD_WEIGHT for record in request.records)
    return payload.size if isinstance(payload, Envelope) else len(payload)
