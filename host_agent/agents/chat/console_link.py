"""The daemon's end of a console's control socket."""

import asyncio
import itertools
from collections.abc import Callable
from contextlib import suppress

import msgspec

from host_agent.chat import control
from shared import limits

_FIRST_PAUSE, _LONGEST_PAUSE = 0.02, 1.0


class _Greeting(msgspec.Struct):
    version: int


class ConsoleLink:
    def __init__(self, path: str, on_change: Callable[[], None]) -> None:
        self.snapshot = control.Snapshot()
        self._path = path
        self._on_change = on_change
        self._writer: asyncio.StreamWriter | None = None
        self._settled = asyncio.Event()  # set once the console is connected, or never will be
        self._numbers = itertools.count()
        self._replies: dict[int, asyncio.Future[control.ControlReply | None]] = {}

    @property
    def is_up(self) -> bool:
        return self._writer is not None

    async def run(self) -> None:
        """Keep connected until cancelled. A new console takes a moment to listen."""
        pause = _FIRST_PAUSE
        while self.snapshot.version == control.VERSION:
            with suppress(OSError, ValueError):
                await self._listen(
                    *await asyncio.open_unix_connection(self._path, limit=limits.MAX_CHAT_LINE)
                )
            await asyncio.sleep(pause := min(pause * 1.3, _LONGEST_PAUSE))
        self.give_up()

    def give_up(self) -> None:
        self._settled.set()

    async def settled(self) -> None:
        await self._settled.wait()

    async def ask(self, command: control.Command) -> control.ControlReply | None:
        """None if the console was lost, before or after it got the command."""
        if self._writer is None:
            return None
        number = next(self._numbers)
        self._replies[number] = asyncio.get_running_loop().create_future()
        try:
            self._writer.write(control.line(control.ControlRequest(number, command)))
            return await self._replies[number]
        finally:
            del self._replies[number]

    async def _listen(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            first = await reader.readline()
            if (version := msgspec.json.decode(first, type=_Greeting).version) != control.VERSION:
                self.snapshot = control.Snapshot(version=version)
                return self._on_change()
            self._writer = writer
            self._hear(first)
            self._settled.set()
            async for line in reader:
                self._hear(line)
                await asyncio.sleep(0)  # so that a reply is acted on before the news that follows it
        finally:
            self._writer = None
            self._settled.clear()
            writer.close()
            for reply in self._replies.values():
                if not reply.done():
                    reply.set_result(None)

    def _hear(self, line: bytes) -> None:
        message = _DECODER.decode(line)
        if isinstance(message, control.Snapshot):
            self.snapshot = message
            self._on_change()
        elif (reply := self._replies.get(message.number)) and not reply.done():
            reply.set_result(message)


_DECODER: msgspec.json.Decoder[control.Snapshot | control.ControlReply] = msgspec.json.Decoder(
    control.Snapshot | control.ControlReply
)
