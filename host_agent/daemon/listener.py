"""Accepting each command on this host's socket, and each call from another host."""

import asyncio
import os
from contextlib import closing, suppress

from host_agent.access.callers import Callers
from host_agent.access.socket_quotas import MeteredChannel, SocketQuotas
from host_agent.base.background import BackgroundTasks
from host_agent.base.channel import Channel, Closed, StreamChannel
from host_agent.operations.requests import RequestServer
from shared.errors import ReportedError


class Listener:
    def __init__(
        self, path: str, callers: Callers, requests: RequestServer, background: BackgroundTasks
    ) -> None:
        self._path = path
        self._callers = callers
        self._requests = requests
        self._background = background
        self._quotas = SocketQuotas()

    async def listen(self) -> asyncio.Server:
        return await asyncio.start_unix_server(self._accept, self._path, backlog=1024)

    def remove_socket(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self._path)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._background.spawn(self._serve_command(reader, writer), "a command")

    async def _serve_command(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer):
            try:
                origin = await self._callers.locate(writer.get_extra_info("socket"))
                with self._quotas.take(origin) as usage:
                    await self._requests.serve(
                        MeteredChannel(reader, writer, usage),
                        lambda request: self._callers.identify(
                            origin, request.token, request.join_as, request.cwd, request.in_foreground
                        ),
                    )
            except ReportedError as refusal:
                with suppress(Closed):
                    await StreamChannel(reader, writer).send(refusal.as_json())

    def accept_call(self, host: str, channel: Channel) -> None:
        self._background.spawn(self._requests.serve_host(host, channel), "a call from another host")
