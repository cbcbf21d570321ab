"""Taking envelopes from the relay: store, then claim. Only a message whose claim was won is ever typed."""

import asyncio
from collections.abc import Callable

from host_agent.base.clock import now, sleep_until
from host_agent.link.connection import Connection
from host_agent.link.network import Network
from host_agent.link.retry import insist
from host_agent.mail.lanes import Lanes
from host_agent.mail.ledger import Ledger
from host_agent.mail.message import Message, Stage
from shared import limits, wire
from shared.codec import Bytes, Malformed, unpack
from shared.envelope import Header
from shared.keys import Purpose
from shared.names import new_id
from shared.payloads import Control, Letter, Payload
from shared.status import Reason, Status


class Intake:
    def __init__(
        self, ledger: Ledger, lanes: Lanes, network: Network, on_control: Callable[[str, Control], None]
    ) -> None:
        self._ledger = ledger
        self._lanes = lanes
        self._sealer = network.sealer
        self._events = network.events
        self._on_control = on_control
        self._arrivals: asyncio.Queue[Bytes | None] = asyncio.Queue()
        self._caught_up = asyncio.Event()
        network.link.on_connect(self._connected)
        network.link.handle(wire.Deliver, lambda _, __, envelope: self._arrivals.put_nowait(envelope))
        network.link.handle(wire.CaughtUp, lambda *_: self._arrivals.put_nowait(None))

    def _connected(self, connection: Connection) -> None:
        self._arrivals, self._caught_up = asyncio.Queue(), asyncio.Event()
        connection.spawn(self._sort(connection), "the intake")
        for message in self._ledger.at_stage(Stage.CLAIMING):
            connection.spawn(self._claim(connection, message), "a claim")

    async def _sort(self, connection: Connection) -> None:
        while True:
            envelope = await self._arrivals.get()
            if envelope is None:
                self._caught_up.set()
            elif len(envelope) > limits.CHUNK:
                connection.spawn(self._take(connection, envelope), "a large envelope")
            else:
                await self._take(connection, envelope)
            await asyncio.sleep(0)

    async def _take(self, connection: Connection, envelope: Bytes) -> None:
        """What is refused is left unclaimed, so that its sender hears the truth: it expired."""
        opened = await self._sealer.open(connection, Purpose.MAIL, envelope)
        if opened is None or not self._ledger.horizon.is_fresh(opened[0].deadline):
            return
        header = opened[0]
        try:
            payload, body = unpack(opened[1], Payload)
            if isinstance(payload, Letter):
                connection.spawn(self._claim(connection, self._store(header, payload, body)), "a claim")
            else:
                self._on_control(header.sender, payload)
                connection.spawn(self._clear(connection, header), "a claim")
        except Malformed as error:
            self._sealer.report("a message", error)

    def _store(self, header: Header, letter: Letter, body: memoryview) -> Message:
        if (letter.id, letter.deadline, letter.size) != (header.id, header.deadline, len(body)):
            raise Malformed("its contents don't match its envelope")
        if not 0 < letter.size <= limits.MAX_BODY:
            raise Malformed("its body is empty or over the limit")
        known = self._ledger.get(letter.id)
        if known and known.sender.host != header.sender:
            raise Malformed("it has the id of another host's message")
        return known or self._ledger.add(Message.arriving(header.sender, letter, new_id()), body)

    async def _clear(self, connection: Connection, header: Header) -> None:
        await insist(connection, wire.Claim(header.sender, header.id, header.id), wire.Claimed)

    async def _claim(self, connection: Connection, message: Message) -> None:
        # A cancellation may be further back in the mailbox, and should win.
        await self._caught_up.wait()
        claim = wire.Claim(message.sender.host, message.id, message.claim or message.id)
        result = (await insist(connection, claim, wire.Claimed)).result
        if result is wire.ClaimResult.UNKNOWN and now() < message.deadline and self._is_undecided(message):
            # The relay has lost it. Its sender may submit it again until the deadline.
            await sleep_until(message.deadline)
            result = (await insist(connection, claim, wire.Claimed)).result
        if self._is_undecided(message):
            with self._ledger.transaction():
                self._decide(message, result)
                self._lanes.advance(message)

    def _is_undecided(self, message: Message) -> bool:
        current = self._ledger.get(message.id)
        return current is not None and current.stage is Stage.CLAIMING

    def _decide(self, message: Message, result: wire.ClaimResult) -> None:
        if result is wire.ClaimResult.WON:
            self._ledger.change(message.id, status=Status.COLLECTED, stage=Stage.ORDERING)
        elif result is wire.ClaimResult.TAKEN:
            self._ledger.settle(message.id, Status.UNCONFIRMED, Reason.INTERRUPTED)
            self._events.announce(
                "cloned",
                "Another copy of this host is collecting its messages. Revoke it and enroll each anew.",
            )
        else:
            self._ledger.settle(message.id, Status.NOT_DELIVERED, Reason.EXPIRED)
