"""Calls between hosts that are online: placing them, and accepting each one only once."""

from collections.abc import Callable

from host_agent.base.channel import Channel
from host_agent.base.clock import now
from host_agent.link.account import Account, HostChanged
from host_agent.link.call_channel import CallChannel
from host_agent.link.connection import Connection
from host_agent.link.push_queue import PushQueue
from host_agent.link.relay_link import RelayLink
from host_agent.link.sealing import Sealer
from host_agent.store.database import Database
from host_agent.store.replays import ReplayHorizon
from shared import limits, wire
from shared.codec import Bytes, Malformed, unpack
from shared.envelope import Header
from shared.errors import LongwireError
from shared.keys import Purpose
from shared.names import new_id
from shared.payloads import Segment

_WAITING_PACKETS = 32


class Calls:
    def __init__(self, account: Account, link: RelayLink, sealer: Sealer, database: Database) -> None:
        self._account = account
        self._link = link
        self._sealer = sealer
        self._database = database
        self._horizon = ReplayHorizon(database, "calls")
        self._channels: dict[tuple[str, str, bool], tuple[CallChannel, str | None]] = {}
        self._packets = PushQueue[Bytes](_WAITING_PACKETS)
        self._answer: Callable[[str, Channel], None] = lambda _, channel: channel.close()

    def on_call(self, answer: Callable[[str, Channel], None]) -> None:
        """`answer` gets the calling host's id, and must close the channel."""
        self._answer = answer

    async def place(self, host: str) -> Channel:
        self._account.check_not_revoked(host)
        name = self._account.name_of(host)
        try:
            connection = await self._link.require()
        except LongwireError as error:
            if error.code == "host_revoked":
                raise
            raise LongwireError("host_unreachable", f"{name} can't be reached. {error.message}") from None
        if self._account.state_of(host) != "online":
            await self._link.sync()
        self._account.check_not_revoked(host)
        if self._account.state_of(host) != "online":
            raise LongwireError(
                "host_unreachable",
                f"{name} is offline. Try again when it is back; `longwire up` there starts it.",
            )
        return self._open(connection, host, new_id(), answering=False)

    def prune(self) -> None:
        with self._database.transaction():
            old = "FROM calls WHERE deadline < ?"
            cutoff = now() - limits.CLOCK_SKEW
            self._horizon.forget_up_to(self._database.value(f"SELECT max(deadline) {old}", cutoff))
            self._database.execute(f"DELETE {old}", cutoff)

    def take_packet(self, _: Connection, __: wire.Packet, packet: Bytes) -> None:
        self._packets.put(packet)

    def serve(self, connection: Connection) -> None:
        self._packets = connection.throttle(PushQueue(_WAITING_PACKETS))
        connection.spawn(self._sort_packets(connection), "incoming calls")

    async def _sort_packets(self, connection: Connection) -> None:
        while True:
            if opened := await self._sealer.open(connection, Purpose.CALL, await self._packets.get()):
                try:
                    self._take(connection, opened[0], *unpack(opened[1], Segment))
                except Malformed as error:
                    self._sealer.report("a call", error)

    def _take(self, connection: Connection, header: Header, segment: Segment, data: memoryview) -> None:
        if known := self._channels.get((header.sender, segment.call, not segment.answering)):
            known[0].take(segment, data)
        elif segment.number == 0 and not segment.answering and self._is_new(segment.call, header.deadline):
            channel = self._open(connection, header.sender, segment.call, answering=True)
            channel.take(segment, data)
            self._answer(header.sender, channel)

    def _is_new(self, call: str, deadline: int) -> bool:
        if not self._horizon.is_fresh(deadline):
            return False
        with self._database.transaction():
            return (
                self._database.execute("INSERT OR IGNORE INTO calls VALUES (?, ?)", call, deadline).rowcount
                > 0
            )

    def _open(self, connection: Connection, host: str, call: str, *, answering: bool) -> CallChannel:
        def seal(payload: bytes) -> bytes:
            return self._sealer.seal(
                Purpose.CALL, payload, to=host, id=call, deadline=now() + limits.CALL_TTL
            )

        async def live() -> None:
            try:
                await channel.keep_alive()
            finally:
                self._channels.pop(key, None)

        key, channel = (host, call, answering), CallChannel(call, connection, seal, answering=answering)
        self._channels[key] = (channel, self._account.session_of(host))
        connection.spawn(live(), "a call")
        return channel

    def end_broken(self, event: HostChanged) -> None:
        """End the calls with a host that has reconnected, left or been revoked."""
        for (host, _, _), (channel, session) in self._channels.items():
            if host == event.host and (
                event.state == "revoked" or session not in (None, self._account.session_of(host))
            ):
                channel.close()
