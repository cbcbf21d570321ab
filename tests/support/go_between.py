"""Things that stand between a host and its relay: a link that can go silent, and a relay that can lie."""

import asyncio
import threading
from collections import Counter, defaultdict
from contextlib import suppress

from websockets.asyncio.client import connect
from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed, WebSocketException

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


def _as_it_is(frame, blob):
    return [(frame, blob)]


class Meddler(_Background):
    """A real relay, as it would be if someone had taken it over.

    `rules[host id]` sees each frame for that host, and returns what to send instead: (frame, blob) pairs, or
    raw messages. `requests[host id]` does the same for each frame from it. Before a login, the id is None.
    """

    def __init__(self):
        self.rules = {}
        self.requests = {}
        self.seen = []  # every byte that passed, either way
        self.pushed = defaultdict(list)  # what the real relay sent each host, as (frame, blob)
        self.logins = Counter()
        self._sockets = {}
        self._forsaken = {}  # for each host's connection, an event that ends only the relay's side of it

    def push(self, host, items):
        """Send a host what the real relay didn't, for as long as there is any and it stays connected."""

        async def send(socket):
            with suppress(ConnectionClosed):
                for item in items:
                    await socket.send(_message(item))
                    await asyncio.sleep(0)

        return asyncio.run_coroutine_threadsafe(send(self._sockets[host]), self._loop)

    def cut(self, host):
        self._loop.call_soon_threadsafe(self._sockets[host].transport.abort)

    def cut_upstream(self, host):
        """Only the relay sees the connection end. The host finds out when it next sends a stamp."""
        self._loop.call_soon_threadsafe(self._forsaken[host].set)

    async def _listen(self):
        return await serve(self._carry, "127.0.0.1", 0, max_size=None, compression=None)

    async def _carry(self, host):
        url = f"ws://{self.upstream}{host.request.path}"
        with suppress(OSError, WebSocketException):  # the real relay is away
            async with connect(url, max_size=None, proxy=None, compression=None) as relay:
                await self._join(host, relay)

    async def _join(self, host, relay):
        who, forsaken = None, asyncio.Event()

        async def upward():
            nonlocal who
            async for data in host:
                self.seen.append(data)
                frame, blob = wire.read_request(data)
                if isinstance(frame, wire.Login):
                    who, self._sockets[frame.host] = frame.host, host
                    self.logins[who] += 1
                    self._forsaken[who] = forsaken
                for item in self.requests.get(who, _as_it_is)(frame, bytes(blob)):
                    await relay.send(_message(item))

        async def downward():
            async for data in relay:
                self.seen.append(data)
                frame, blob = wire.read_response(data)
                self.pushed[who].append((frame, bytes(blob)))
                for item in self.rules.get(who, _as_it_is)(*self.pushed[who][-1]):
                    await host.send(_message(item))

        ways = map(asyncio.create_task, (upward(), downward(), forsaken.wait()))
        done, pending = await asyncio.wait(list(ways), return_when=asyncio.FIRST_COMPLETED)
        for task in pending:
            task.cancel()
        for task in done:
            with suppress(Cut, ConnectionClosed):
                task.result()
        if forsaken.is_set():
            await relay.close()
            while not isinstance(wire.read_request(await host.recv())[0], wire.Stamp):
                pass


def _message(item):
    return pack(*item) if isinstance(item, tuple) else item
