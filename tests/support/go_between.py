"""Things that stand between a host and its relay: a link that can go silent, and a relay that can lie."""

import asyncio
import threading
from contextlib import suppress

from websockets.asyncio.client import connect
from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

from shared import wire
from shared.codec import pack


class _Background:
    """A server on loopback, with an event loop in a thread of its own."""

    upstream = None  # the relay's HOST:PORT, set once that runs

    def __enter__(self):
        listening = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=(self._run(listening),))
        self._thread.start()
        listening.wait()
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._done.set)
        self._thread.join()

    async def _run(self, listening):
        self._loop, self._done = asyncio.get_running_loop(), asyncio.Event()
        server = await self._listen()
        self.url = f"ws://127.0.0.1:{next(iter(server.sockets)).getsockname()[1]}"
        listening.set()
        await self._done.wait()
        server.close()


class Cable(_Background):
    def __init__(self):
        self._generation = 0

    def go_silent(self):
        """The connections that are open now lose everything, and are never closed. New ones work."""
        self._generation += 1

    async def _listen(self):
        return await asyncio.start_server(self._carry, "127.0.0.1", 0)

    async def _carry(self, reader, writer):
        generation = self._generation
        far_reader, far_writer = await asyncio.open_connection(*self.upstream.split(":"))

        async def copy(source, sink):
            with suppress(ConnectionError):
                while data := await source.read(65536):
                    if generation == self._generation:
                        sink.write(data)
            if generation == self._generation:
                sink.close()

        try:
            with suppress(asyncio.CancelledError):
                await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer))
        finally:
            writer.close()
            far_writer.close()


class Cut(Exception):
    """Raised by a meddler's rule to drop the connection."""


class Meddler(_Background):
    """`rules[host id]` sees each frame for that host, and returns the (frame, blob) pairs to send instead."""

    def __init__(self):
        self.rules = {}
        self.seen = []  # every byte that passed, either way

    async def _listen(self):
        return await serve(self._carry, "127.0.0.1", 0, max_size=None)

    async def _carry(self, host):
        async with connect(f"ws://{self.upstream}{host.request.path}", max_size=None, proxy=None) as relay:
            who = None

            async def upward():
                nonlocal who
                async for data in host:
                    self.seen.append(data)
                    frame, _ = wire.read_request(data)
                    who = frame.host if isinstance(frame, wire.Login) else who
                    await relay.send(data)

            async def downward():
                async for data in relay:
                    self.seen.append(data)
                    frame, blob = wire.read_response(data)
                    rule = self.rules.get(who, lambda *pair: [pair])
                    for pair in rule(frame, bytes(blob)):
                        await host.send(pack(*pair))

            both = [asyncio.create_task(upward()), asyncio.create_task(downward())]
            done, pending = await asyncio.wait(both, return_when=asyncio.FIRST_COMPLETED)
            for task in pending:
                task.cancel()
            with suppress(Cut, ConnectionClosed):
                for task in done:
                    task.result()
