"""Sending receipts, acknowledgements, questions and cancellations, in batches, until they are heard."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import TypeVar

from host_agent.base.background import within
from host_agent.base.clock import now
from host_agent.link.account import HostChanged
from host_agent.link.connection import Connection, Refused
from host_agent.link.parts import LinkParts
from host_agent.mail.ledger import Ledger
from host_agent.mail.message import Message, Stage
from shared import limits, wire
from shared.codec import pack
from shared.keys import Purpose
from shared.names import new_id
from shared.payloads import Control, Letter, Receipt
from shared.status import Status

log = logging.getLogger(__name__)
T = TypeVar("T")

_GATHER = 0.002
_INTERIM = 0.03  # for which `collected` waits: typing goes first, and `delivered` usually takes its place
_REPEAT = 5.0  # after the relay has refused them
_REMIND = 300.0
_PAGE = 200  # of each sort, which keeps an envelope within one chunk


class _Unsaid:
    def __init__(self) -> None:
        self.receipts: dict[str, Receipt] = {}
        self.acks: dict[str, tuple[str, int]] = {}
        self.asks: dict[str, str] = {}
        self.cancels: dict[str, Letter] = {}
        self.forget: dict[str, wire.SentEnvelope] = {}

    def pages(self) -> Iterator[Control]:
        while self.receipts or self.acks or self.asks or self.cancels:
            yield Control(_page(self.receipts), _page(self.acks), _page(self.asks), _page(self.cancels))


class OutgoingReceipts:
    """Nothing here is stored: the ledger says what is still owed whenever a host comes online."""

    def __init__(self, ledger: Ledger, network: LinkParts) -> None:
        self._ledger = ledger
        self._account = network.account
        self._link = network.link
        self._sealer = network.sealer
        self._unsaid: dict[str, _Unsaid] = defaultdict(_Unsaid)
        self._delayed: set[str] = set()
        self._work, self._pressing = asyncio.Event(), asyncio.Event()
        ledger.listen(self._message_changed)
        network.link.on_connect(self._connected)
        network.events.listen(HostChanged, self._host_changed)

    def receipt(self, host: str, receipt: Receipt) -> None:
        self._to(host, can_wait=receipt.status is Status.COLLECTED).receipts[receipt.id] = receipt

    def ask(self, message: Message) -> None:
        self._to(message.receiver.host).asks[message.id] = message.id

    def acknowledge(self, host: str, receipt: Receipt, deadline: int) -> None:
        self._to(host).acks[receipt.id] = (receipt.id, receipt.revision)
        self._to(host).forget[receipt.id] = wire.SentEnvelope(host, receipt.id, deadline)

    def _to(self, host: str, *, can_wait: bool = False) -> _Unsaid:
        self._work.set()
        if not can_wait:
            self._pressing.set()
        return self._unsaid[host] if self._link.connection else _Unsaid()

    def _message_changed(self, message: Message) -> None:
        if message.is_inbound and message.revision > message.acknowledged:
            self.receipt(message.sender.host, message.receipt)
        elif message.owes_cancel:
            self._to(message.receiver.host).cancels[message.id] = message.letter

    def _host_changed(self, event: HostChanged) -> None:
        if event.state == "online":
            self._repeat([event.host])

    def _repeat(self, hosts: list[str]) -> None:
        if not hosts:
            return
        for message in self._ledger.owing():
            if message.sender.host in hosts or message.receiver.host in hosts:
                self._message_changed(message)
        for message in self._ledger.at_stage(Stage.AT_RECEIVER):
            if message.receiver.host in hosts:
                self.ask(message)

    def _connected(self, connection: Connection) -> None:
        self._repeat(self._account.peers())
        connection.spawn(self._speak(connection), "sending receipts")
        connection.spawn(self._remind(), "repeating receipts")

    async def _remind(self) -> None:
        """For words that went astray though neither host reconnected: withheld, or taken by a clone."""
        while True:
            await asyncio.sleep(max(_REPEAT, min(self._link.message_ttl / 1000, _REMIND)))
            self._repeat([host for host in self._account.peers() if self._account.state_of(host) == "online"])

    async def _speak(self, connection: Connection) -> None:
        while True:
            await self._work.wait()
            with suppress(TimeoutError):
                await within(self._pressing.wait(), _INTERIM)
            await asyncio.sleep(_GATHER)
            self._work.clear()
            self._pressing.clear()
            unsaid, self._unsaid = self._unsaid, defaultdict(_Unsaid)
            for host, words in unsaid.items():
                if not self._account.is_revoked(host):
                    await self._say(connection, host, words)

    async def _say(self, connection: Connection, host: str, words: _Unsaid) -> None:
        try:
            for control in words.pages():
                deadline = now() + limits.MESSAGE_TTL
                sealed = self._sealer.seal(
                    Purpose.MAIL, pack(control), to=host, id=new_id(), deadline=deadline
                )
                await connection.request(wire.Submit(), wire.Stored, sealed)
            while words.forget:
                await connection.request(wire.Forget(_page(words.forget)), wire.Ok)
        except Refused as refusal:
            log.info("the relay refused receipts for %s: %s", self._account.name_of(host), refusal.code)
            connection.spawn(self._repeat_later(host), "repeating receipts")

    async def _repeat_later(self, host: str) -> None:
        if host not in self._delayed:
            self._delayed.add(host)
            try:
                await asyncio.sleep(_REPEAT)
            finally:
                self._delayed.discard(host)
            self._repeat([host])


def _page(items: dict[str, T]) -> list[T]:
    return [items.pop(key) for key in list(islice(items, _PAGE))]
