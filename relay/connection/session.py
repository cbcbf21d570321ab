"""A connection from its greeting to its end, and the requests of a host that has logged in."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

from relay import metrics
from relay.connection import appending
from relay.connection.context import Context
from relay.connection.lobby import Lobby
from relay.connection.peer import Peer
from relay.connection.pusher import Pusher
from relay.connection.uploads import Uploads, check_header
from relay.errors import Refused, reconnect
from relay.store import calls, feeds
from relay.store.mailbox import Envelope, Mailbox
from relay.store.seat import Seat
from relay.tasks import Tasks
from shared import limits, wire
from shared.roster import HostAdded, read_entry

log = logging.getLogger(__name__)

_GRACE = 0.5  # for requests under way when a session ends
_LAST_WORDS = 2.0


async def converse(context: Context, peer: Peer) -> None:
    """Serve `peer` until either side ends the connection."""
    lobby = asyncio.create_task(Lobby(context, peer).wait_for_login())
    peer.ended.add_done_callback(lambda _: lobby.cancel())
    await asyncio.wait([lobby])
    try:
        if not lobby.cancelled() and (login := lobby.result()):
            await Session(context, peer, login).run()
    except Refused as reason:
        peer.end(reason)


class Session:
    def __init__(self, context: Context, peer: Peer, login: wire.Login) -> None:
        self._context = context
        self._peer = peer
        self._login = login
        self._seat = Seat(
            context.backend, context.marks, login, context.quota, context.turns.of(login.account)
        )
        self._mailbox = Mailbox(self._seat, context.message_ttl)
        self._uploads = Uploads(peer, login.host, self._mailbox)
        self._pusher = Pusher(peer, self._seat, self._mailbox, context.rosters, login.head.length)
        self._loops = Tasks(self._failed)
        self._requests = Tasks(self._failed)
        self._slots = asyncio.Semaphore(limits.MAX_REQUESTS)
        # Locks are fair, and requests start in the order they came.
        self._packet_turn = asyncio.Lock()
        self._publish_turn = asyncio.Lock()

    async def run(self) -> None:
        peer, who = self._peer, {"account": self._login.account, "host": self._login.host}
        # Listening starts before the first read, so that nothing falls between the two.
        async with self._seat.shard.wakeups.listening(self._login.account, self._pusher.wake):
            try:
                if not await peer.answer(self._login, self._welcome()):
                    return
                log.info("host connected", extra=who | {"address": peer.address})
                for loop in (self._read, self._pusher.push_news, self._pusher.push_chunked):
                    self._loops.spawn(self._keep(loop), loop.__name__)
                with metrics.sessions.track_inprogress():
                    reason = await asyncio.shield(peer.ended)
                code = reason.code if reason else "closed"
                metrics.disconnects.labels(code).inc()
                log.info("host disconnected", extra=who | {"code": code})
            finally:
                await self._wind_up()

    async def _welcome(self) -> wire.Welcome:
        seat = self._seat
        await seat.take()
        await self._pusher.push_roster()
        roster = await self._context.rosters.read(seat.account)
        first = read_entry(roster.entries[0]) if roster else None
        if not isinstance(first, HostAdded) or not first.signup:
            raise reconnect("The relay has lost data.")
        admission = self._context.authority.admit(first.signup, seat.account)
        return wire.Welcome(epoch=seat.epoch, tick=seat.tick, admission=admission)

    async def _wind_up(self) -> None:
        self._peer.end()
        await self._loops.close()
        await self._requests.close(_GRACE)
        self._uploads.abandon()
        with suppress(Refused, TimeoutError):
            async with asyncio.timeout(_LAST_WORDS):
                await self._seat.leave()
                if (reason := self._peer.ended.result()) and reason.code == "host_revoked":
                    await self._pusher.push_roster()

    async def _keep(self, loop: Callable[[], Awaitable[None]]) -> None:
        try:
            await loop()
        except Refused as reason:  # no request is waiting for it, so it is about the connection
            self._peer.end(reason)

    def _failed(self) -> None:
        self._peer.end(reconnect("The relay ran into an error."))

    async def _read(self) -> None:
        while received := await self._peer.receive():
            request, blob = received
            if not isinstance(request, wire.Submit | wire.Chunk):
                await self._start(request, blob)
            elif complete := await self._uploads.take(request, blob):
                await self._start(*complete)

    async def _start(self, request: wire.Frame, payload: memoryview | Envelope) -> None:
        await self._slots.acquire()
        self._requests.spawn(self._answer(request, payload), "request")

    async def _answer(self, request: wire.Frame, payload: memoryview | Envelope) -> None:
        try:
            work = self._store(payload) if isinstance(payload, Envelope) else self._handle(request, payload)
            await self._peer.answer(request, work)
        finally:
            self._slots.release()

    async def _store(self, envelope: Envelope) -> wire.Stored:
        try:
            if not envelope.is_repeat:
                await self._mailbox.store(envelope)
        finally:
            if envelope.later_chunks:
                self._mailbox.drop_upload(envelope)  # it is still there after a repeat or a refusal
        seat = self._seat
        return wire.Stored(epoch=seat.epoch, tick=seat.tick, receiver_online=envelope.receiver_online)

    async def _handle(self, request: wire.Frame, blob: memoryview) -> wire.Frame:
        seat = self._seat
        match request:
            case wire.Claim():
                result = await self._mailbox.claim(request.sender, request.id, request.token)
                return wire.Claimed(result=result, epoch=seat.epoch, tick=seat.tick)
            case wire.Query():
                fates, now = await self._mailbox.query(request.envelopes)
                return wire.Fates(fates=fates, epoch=seat.epoch, tick=seat.tick, now=now)
            case wire.Forget():
                await self._mailbox.forget(request.envelopes)
            case wire.Packet():
                await self._pass_on(blob)
            case wire.Publish():
                async with self._publish_turn:
                    await feeds.publish(seat, request)
            case wire.Follow(once=True):
                await self._pusher.fetch(request.feed, request.cursor)
            case wire.Follow():
                await self._pusher.follow(request.feed, request.cursor)
            case wire.Sync():
                await self._pusher.sync()
            case wire.Append():
                await self._append(request)
            case wire.Unknown():
                raise Refused("unsupported", "This relay doesn't know that request. Upgrade the relay.")
            case _:
                raise Refused("not_allowed", "That request comes before login.")
        return wire.Ok()

    async def _pass_on(self, packet: memoryview) -> None:
        header, size = check_header(packet, self._seat.host)
        if size != len(packet):
            raise Refused("malformed", "The packet is smaller than its header says.")
        async with self._packet_turn:
            await calls.send_packet(self._seat, header.receiver, packet)

    async def _append(self, request: wire.Append) -> None:
        seat = self._seat
        await seat.look()  # ends the session if the relay has lost the account
        position, entry = request.position, request.entry
        placed = await appending.append(self._context, seat.account, position, entry, by=seat.host)
        await self._pusher.push_roster()
        if not placed:
            raise appending.roster_moved()
