"""What is worth another try, and when."""

import asyncio

from host_agent.base.backoff import pauses
from host_agent.link.connection import Answer, Connection, Refused
from shared import wire
from shared.codec import Bytes


def is_passing(refusal: Refused) -> bool:
    return refusal.code in ("retry", "mailbox_full")


async def insist(
    connection: Connection, request: wire.Frame, shape: type[Answer], blob: Bytes = b""
) -> Answer:
    """Make a request that is safe to repeat, until the relay can serve it."""
    waits = pauses()
    while True:
        try:
            return await connection.request(request, shape, blob)
        except Refused as refusal:
            if not is_passing(refusal):
                raise
        await asyncio.sleep(next(waits))
