"""Requests in a row that one script can serve: claims, publishes, or small messages for one receiver."""

from relay.store.mailbox import Envelope
from shared import limits, wire

Payload = memoryview | Envelope

# A publish counts for more than its bytes, because one with `reset` may also have many records to drop.
_PUBLISH_WEIGHT, _RECORD_WEIGHT = limits.CHUNK // 8, limits.CHUNK // limits.MAX_BATCH


class Batch:
    """A batch is no larger than one large request, so it delays other accounts no more than that would."""

    def __init__(self, request: wire.Frame, payload: Payload) -> None:
        self.requests = [request]
        self.payloads = [payload]
        self._group = _group_of(request, payload)
        self._size = _size_of(request, payload)

    def add(self, request: wire.Frame, payload: Payload) -> bool:
        """Add the request if it fits. False means that it must begin a batch of its own."""
        size = self._size + _size_of(request, payload)
        if self._group is None or self._group != _group_of(request, payload) or size > limits.CHUNK:
            return False
        self.requests.append(request)
        self.payloads.append(payload)
        self._size = size
        return True


def _group_of(request: wire.Frame, payload: Payload) -> str | None:
    """Requests of one group may share a batch. None means that the request must go alone.

    A receipt goes alone, because a full Redis that accepts it would accept all else in the same script.
    """
    if isinstance(payload, Envelope):
        return payload.header.receiver if payload.tracked and payload.is_whole else None
    return wire.tag_of(type(request)) if isinstance(request, wire.Claim | wire.Publish) else None


def _size_of(request: wire.Frame, payload: Payload) -> int:
    if isinstance(request, wire.Publish):
        return _PUBLISH_WEIGHT + sum(len(record.value) + _RECORD_WEIGHT for record in request.records)
    return payload.size if isinstance(payload, Envelope) else len(payload)
