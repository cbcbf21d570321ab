"""The load balancer before the relays. It can hold one frame, so that a kill lands on an exact step."""

import asyncio
import itertools
import logging
import threading
import time
from collections import Counter
from concurrent.futures import Future
from contextlib import suppress
from http import HTTPStatus

from websockets.asyncio.client import connect
from websockets.asyncio.server import serve
from websockets.exceptions import WebSocketException

from shared import wire
from tests.campaign.stage.network import HUB

# The frame that each step holds.
STEPS = {
    "store": "the relay has stored a message, and its sender hasn't heard",
    "claim": "the receiver has stored it, and its claim hasn't arrived",
    "win": "the claim has won, and the receiver hasn't heard",
    "receipt": "a receipt has left its host, and hasn't arrived",
}
_PLAIN = {"max_size": None, "compression": None, "ping_interval": None, "close_timeout": 0.1}


class Trap:
    def __init__(self, step, host):
        """`host` may be None, for any."""
        self.step, self.host = step, host
        self.relay = None  # the one on that frame's connection
        self.sprung = threading.Event()
        self.passes_on = Future()  # whether the frame goes on afterwards, or is lost with its connection


class Front:
    url = f"ws://{HUB}:8470"

    def __init__(self, relays, logins):
        self.hosts = {}  # by address
        self.traps = []
        self.stamps = Counter()  # by host
        self._relays = relays
        self._logins = logins
        self._turns = itertools.count()

    async def listen(self):
        logging.getLogger("websockets").setLevel(logging.CRITICAL)  # every fault breaks connections
        await serve(self._carry, HUB, 8470, process_request=self._dial, **_PLAIN)

    async def _dial(self, near, request):
        first = next(self._turns) % len(self._relays)
        for relay in self._relays[first:] + self._relays[:first]:
            with suppress(OSError, WebSocketException):
                near.upstream = (
                    relay,
                    await connect(f"ws://{relay.listen}{request.path}", proxy=None, **_PLAIN),
                )
                return None
        return near.respond(HTTPStatus.BAD_GATEWAY, "")

    async def _carry(self, near):
        relay, far = near.upstream
        host, awaited = self.hosts[near.remote_address[0]], {}
        owes_receipt = False  # a sealed envelope may as well hold only acknowledgements

        def step_up(data):
            nonlocal owes_receipt
            frame = wire.read_request(data)[0]
            self.stamps[host] += isinstance(frame, wire.Stamp)
            if isinstance(frame, wire.Submit) and frame.tracked:
                awaited[frame.ref] = "store"
            elif isinstance(frame, wire.Submit) and owes_receipt:
                owes_receipt = False
                return "receipt"
            elif isinstance(frame, wire.Claim) and frame.token != frame.id:  # of a message
                awaited[frame.ref] = "win"
                return "claim"
            return None

        def step_down(data):
            nonlocal owes_receipt
            frame = wire.read_response(data)[0]
            if isinstance(frame, wire.Welcome):
                self._logins.append((host, time.time()))
            step = awaited.pop(frame.ref, None)
            has_won = isinstance(frame, wire.Claimed) and frame.result is wire.ClaimResult.WON
            owes_receipt |= has_won and step == "win"
            return step if has_won or isinstance(frame, wire.Stored) else None

        async def copy(source, sink, step_of):
            with suppress(WebSocketException):
                async for data in source:
                    if not await self._lets_pass(step_of(data), host, relay):
                        break
                    await sink.send(data)
            await asyncio.gather(sink.close(), source.close())

        await asyncio.gather(copy(near, far, step_up), copy(far, near, step_down))

    async def _lets_pass(self, step, host, relay):
        for trap in list(self.traps):
            if trap.step == step and trap.host in (None, host) and not trap.sprung.is_set():
                trap.relay = relay
                trap.sprung.set()
                return await asyncio.wrap_future(trap.passes_on)
        return True
