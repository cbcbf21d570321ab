"""Hosts that are cheap enough to run by the thousand, on the machine that the relay is measured on.

They have real keys and rosters, and speak the real protocol. What a relay can't read is random bytes of the
right size, and their WebSocket client does no more than the relay needs.
"""

import asyncio
import itertools
import os
import struct
from contextlib import contextmanager

import psutil
from msgspec.json import Decoder

from relay.store.redis_connection import RedisConnection
from relay.store.rosters import Rosters
from shared import limits, wire
from shared.codec import pack
from shared.envelope import Header
from shared.keys import SEAL_OVERHEAD, SIGNATURE_SIZE, HostKeys, Purpose, Signer, new_seed
from shared.names import new_id
from shared.roster import HostAdded, InviteOpened, Roster, entry_hash, sign_entry
from shared.urls import CONNECT_PATH, origin_of
from tests.support.servers import RedisServer, Relay
from tests.support.wire_client import now

NOISE = os.urandom(limits.MAX_RECORD)
_BINARY, _CLOSE, _PING, _PONG = 2, 8, 9, 10
_read_frame = Decoder(wire.Response).decode
_DIAL_PATIENCE = 10  # as a daemon's
_HANDSHAKE = (
    f"GET {CONNECT_PATH} HTTP/1.1\r\nHost: relay\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    "Sec-WebSocket-Key: MDEyMzQ1Njc4OWFiY2RlZg==\r\nSec-WebSocket-Version: 13\r\n"
    "User-Agent: Python/3.11 websockets/17.0\r\nX-Forwarded-For: {}\r\n\r\n"
)


@contextmanager
def servers(folder):
    with RedisServer(folder / "redis") as redis, Relay(folder / "relay", redis.url) as relay:
        yield redis, relay
    assert "Traceback" not in relay.log, relay.log[-4000:]


def cpu_seconds(server):
    return sum(psutil.Process(server.process.pid).cpu_times()[:2])


def redis_memory(redis):
    """Its data, without the buffers of its clients and its log."""
    info = redis.command("INFO", "memory")
    return info["used_memory"] - info["mem_clients_normal"] - info["mem_aof_buffer"]


class Socket(asyncio.Protocol):
    """`closed` is done once the connection is. Frames are masked with zeros, and written together."""

    def __init__(self, address, on_message):
        self._loop = asyncio.get_running_loop()
        self._address = address
        self._on_message = on_message
        self._unread, self._unsent = b"", []
        self._opened = self._loop.create_future()
        self.closed = self._loop.create_future()

    @classmethod
    async def dial(cls, listen, address, on_message):
        host, _, port = listen.partition(":")
        socket = cls(address, on_message)
        try:
            async with asyncio.timeout(_DIAL_PATIENCE):
                await socket._loop.create_connection(lambda: socket, host, int(port))
                if not await socket._opened:
                    raise ConnectionRefusedError
        except BaseException:
            socket.drop()
            raise
        return socket

    def drop(self):
        if hasattr(self, "_transport"):
            self._transport.abort()

    def send(self, data, opcode=_BINARY):
        if len(data) < 126:
            head = struct.pack("!BB4x", 0x80 | opcode, 0x80 | len(data))
        else:
            head = struct.pack("!BBH4x", 0x80 | opcode, 0x80 | 126, len(data))
        if not self._unsent:
            self._loop.call_soon(self._flush)
        self._unsent.append(head + data)

    def connection_made(self, transport):
        self._transport = transport
        transport.write(_HANDSHAKE.format(self._address).encode())
        self._pinger = self._loop.call_later(limits.PING_INTERVAL / 1000, self._ping)

    def connection_lost(self, _):
        self._pinger.cancel()
        for future in (self._opened, self.closed):
            if not future.done():
                future.set_result(False)

    def data_received(self, data):
        data, at = self._unread + data, 0
        if not self._opened.done() and (end := data.find(b"\r\n\r\n")) >= 0:
            self._opened.set_result(data.startswith(b"HTTP/1.1 101"))
            at = end + 4
        while self._opened.done() and len(data) >= at + 2:
            size, start = data[at + 1], at + 2
            if size >= 126:
                start += 2 if size == 126 else 8
                size = int.from_bytes(data[at + 2 : start])
            if len(data) < start + size:
                break
            self._received(data[at] & 15, data[start : start + size])
            at = start + size
        self._unread = data[at:]

    def _received(self, opcode, data):
        if opcode == _BINARY:
            self._on_message(data)
        elif opcode == _PING:
            self.send(data, _PONG)
        elif opcode == _CLOSE:
            self.send(data, _CLOSE)
            self._flush()
            self._transport.close()

    def _flush(self):
        unsent, self._unsent = self._unsent, []
        if not self._transport.is_closing():
            self._transport.writelines(unsent)

    def _ping(self):
        self.send(b"ping", _PING)
        self._pinger = self._loop.call_later(limits.PING_INTERVAL / 1000, self._ping)


class LightHost:
    """A subclass takes what is pushed in `pushed`. A refusal is kept in `refusals`."""

    def __init__(self, keys, roster, address):
        self.keys = keys
        self.id = keys.host_id
        self.account, self.head = roster.account, roster.head
        self.address = address
        self.socket = None
        self.refusals = []
        self._instance = new_id()
        self._refs = itertools.count(1)
        self._on_answers = {}
        self._mark = {}

    async def log_in(self, relay):
        """Raises `OSError` if the relay is away, slow or unwilling."""
        self._greeting = asyncio.Queue()
        self._on_answers.clear()
        self.socket = await Socket.dial(relay.listen, self.address, self._received)
        self.socket.closed.add_done_callback(lambda _, greeting=self._greeting: greeting.put_nowait(None))
        try:
            hello, origin = await self._next(wire.Hello), origin_of(relay.url)
            challenge = wire.challenge(hello.nonce, self.account, self.id, origin)
            signature = self.keys.signer.sign(Purpose.LOGIN, challenge)
            proof = (self.account, self.id, origin, signature, self.head, self._instance)
            self.ask(wire.Login(wire.PROTOCOL, *proof, **self._mark), then=self._greeting.put_nowait)
            welcome = await self._next(wire.Welcome)
        except BaseException:
            self.socket.drop()
            raise
        self._mark = {"epoch": welcome.epoch, "tick": welcome.tick}

    def ask(self, request, blob=b"", then=None):
        request.ref = next(self._refs)
        self._on_answers[request.ref] = then
        self.socket.send(pack(request, blob))

    def envelope(self, receiver, id, payload):
        """As large as if `payload` were sealed, though it stands at the end in the clear."""
        size, deadline = len(payload) + SEAL_OVERHEAD, now() + limits.HOUR
        header = Header(
            sender=self.id, receiver=receiver, id=id, deadline=deadline, size=size, head=self.head
        )
        return pack(header, NOISE[: SIGNATURE_SIZE + SEAL_OVERHEAD] + payload)

    def pushed(self, frame, blob):
        pass

    async def _next(self, shape):
        async with asyncio.timeout(limits.LOGIN_TIMEOUT / 1000):
            if not isinstance(frame := await self._greeting.get(), shape):
                raise ConnectionAbortedError
        return frame

    def _received(self, data):
        end = 4 + int.from_bytes(data[:4])
        frame, blob = _read_frame(data[4:end]), data[end:]
        if isinstance(frame, wire.Refusal):
            self.refusals.append(frame)
        elif isinstance(frame, wire.Hello):
            self._greeting.put_nowait(frame)
        elif not frame.ref:
            self.pushed(frame, blob)
        elif then := self._on_answers.pop(frame.ref):
            then(frame)


async def make_accounts(redis, count, size, host_class):
    """Lists of hosts. Their rosters go into Redis as a restore would put them, and each has one address."""

    async def make(number):
        first, *others = keys = [HostKeys.generate() for _ in range(size)]
        roster = Roster()

        async def append(kind, signer, **fields):
            previous = roster.head.hash if roster else None
            raw = sign_entry(kind(previous=previous, time=now(), **fields), signer)
            assert await rosters.append(roster.account if roster else entry_hash(raw)[:32], roster, raw)
            roster.append(raw)

        await append(HostAdded, first.signer, name="host-0", keys=first.public, signup=new_id())
        for place, other in enumerate(others, 1):
            invite = Signer(new_seed())
            await append(InviteOpened, first.signer, by=first.host_id, key=invite.public, expires=now())
            await append(HostAdded, invite, name=f"host-{place}", keys=other.public, invite=roster.head.hash)
        return [host_class(each, roster, f"10.0.{number // 256}.{number % 256}") for each in keys]

    async with RedisConnection.opened(redis.url) as line:
        rosters = Rosters(line)
        return await asyncio.gather(*map(make, range(count)))
