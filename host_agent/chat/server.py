"""The console's end of the control socket."""

import asyncio
import os
from contextlib import suppress

import msgspec

from host_agent.base.background import BackgroundTasks
from host_agent.chat import control
from host_agent.chat.conversation import Conversation
from host_agent.chat.forms import BadAnswer
from shared import limits

_MAX_BACKLOG = 4 * limits.MAX_CHAT_LINE


class ControlServer:
    _server: asyncio.Server

    def __init__(self, conversation: Conversation, path: str) -> None:
        self._conversation = conversation
        self._path = path
        self._daemons: set[asyncio.StreamWriter] = set()
        self._tasks = BackgroundTasks()

    async def start(self) -> None:
        self._server = await asyncio.start_unix_server(self._accept, self._path, limit=limits.MAX_CHAT_LINE)

    async def close(self) -> None:
        self._server.close()
        with suppress(FileNotFoundError):
            os.unlink(self._path)
        await self._tasks.close()

    def announce(self) -> None:
        for writer in self._daemons:
            _send(writer, self._conversation.snapshot)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._tasks.spawn(self._serve(reader, writer), "serving the daemon")

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._daemons.add(writer)
        _send(writer, self._conversation.snapshot)
        try:
            with suppress(ConnectionError, ValueError):
                async for line in reader:
                    request = msgspec.json.decode(line, type=control.ControlRequest)
                    # A request gets its own task, so that it runs to its end even if this daemon dies.
                    self._tasks.spawn(self._reply(request, writer), "a request")
        finally:
            self._daemons.discard(writer)
            writer.close()

    async def _reply(self, request: control.ControlRequest, writer: asyncio.StreamWriter) -> None:
        try:
            reply = control.ControlReply(request.number, await self._run(request.command))
        except BadAnswer as problem:
            reply = control.ControlReply(request.number, refusal=str(problem))
        _send(writer, reply)

    async def _run(self, command: control.Command) -> control.Verdict:
        conversation = self._conversation
        match command:
            case control.Submit(submission, text, now):
                return await conversation.submit(submission, text, now=now)
            case control.Recover(submission):
                return await conversation.recover(submission)
            case control.Decide(digest, approve):
                conversation.dialogs.decide(digest, approve)
            case control.FillIn(digest, text):
                conversation.dialogs.answer(digest, text, by_person=False)
            case control.Interrupt():
                conversation.interrupt()
        return "taken"


def _send(writer: asyncio.StreamWriter, message: control.Snapshot | control.ControlReply) -> None:
    if writer.transport.get_write_buffer_size() > _MAX_BACKLOG:
        writer.transport.abort()  # a daemon that is stopped connects again when it wakes
    elif not writer.is_closing():
        writer.write(control.line(message))
