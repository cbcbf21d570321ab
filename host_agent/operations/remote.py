"""Running an operation on another host."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from typing import IO, Any

import msgspec

from host_agent.access.party import Party
from host_agent.access.reach import Reach
from host_agent.agents.parts import AgentParts
from host_agent.base.channel import Channel, Closed, Json
from host_agent.base.client import API_VERSION
from host_agent.base.spec import READING
from host_agent.features.catalog import OPERATIONS
from host_agent.link.account import HERE
from host_agent.link.calls import Calls
from host_agent.link.parts import LinkParts
from host_agent.operations.arguments import convert
from host_agent.operations.call import Answer, Call, Handler, alongside
from host_agent.operations.files import FileChannel
from shared.errors import LongwireError


class _Failure(msgspec.Struct):
    code: str
    message: str


class Remote:
    def __init__(self, calls: Calls, network: LinkParts, crew: AgentParts, reach: Reach) -> None:
        self._reach = reach
        self._calls = calls
        self._account = network.account
        self._crew = crew
        self.sync = network.link.sync
        self.flush = crew.flush

    async def spread(self, result: Json | list[Json], hint: str | None = None) -> Answer:
        """The answer to a change of a shared table. It says who doesn't have that change."""
        await self._crew.directory.flush()
        is_pending, hints = not await self._crew.tables.confirm(), [hint]
        if is_pending:
            hints.append(
                "So far only this host has that change. The others get it once it reaches the relay."
            )
        if refusing := ", ".join(self._crew.terms.refusing("control")):
            hints.append(f"It reaches {refusing} only once the `hosts` setting there lets this host in.")
        mark: Json = {"pending": is_pending}
        marked = [each | mark for each in result] if isinstance(result, list) else result | mark
        return Answer(marked, hint=" ".join(filter(None, hints)) or None)

    async def step(self, call: Call, host: str, handler: Handler, data: object, **args: Any) -> Answer:
        """Run `handler` here, or the operation of its name on another host."""
        if host == HERE:
            return await handler(call, data, **args)
        return await self.invoke(call.caller, host, handler.__name__, data, **args)

    async def invoke(
        self,
        caller: Party,
        host: str,
        operation: str,
        data: object,
        *,
        upload: IO[bytes] | None = None,
        download: IO[bytes] | None = None,
        **args: object,
    ) -> Answer:
        """A step of an operation that runs here, and so talks to no command."""
        with closing(Call(caller, FileChannel(upload, download), b"", None, None)) as call:
            return await self.run(call, host, operation, args | {"data": msgspec.to_builtins(data)})

    async def run(self, call: Call, host: str, operation: str, args: Json) -> Answer:
        """Frames pass both ways until the answer, so that questions and `attach` work across hosts too."""
        self._reach.check_can_call(call.caller, host)
        if call.caller.agent:
            await self._crew.flush()  # that host goes by the caller's card
        async with self._open(call, host) as channel:
            caller = msgspec.to_builtins(call.caller.correspondent)
            with suppress(Closed):  # `_hear` finds out
                await channel.send({"v": API_VERSION, "op": operation, "args": args, "caller": caller})
            last = await self._hear(call, host, channel)
        if OPERATIONS[operation].does != READING:
            await self.sync()  # so that the next `list` shows it
        if "error" in last:
            failure = convert(last["error"], _Failure, "That host's answer")
            message = f"On {self._account.name_of(host)}: {failure.message}"
            raise LongwireError(**last["error"] | {"message": message})
        return convert(last | {"handover": []}, Answer, "That host's answer")

    @asynccontextmanager
    async def _open(self, call: Call, host: str) -> AsyncIterator[Channel]:
        async def pass_on() -> None:
            try:
                while True:
                    await channel.send(*await call.receive())
            except Closed:
                # A call that changes something runs to its end there; one that streams stops.
                with suppress(Closed):
                    await channel.send({"gone": True})

        channel = await self._calls.place(host)
        with closing(channel), alongside(pass_on(), "passing frames to another host"):
            yield channel

    async def _hear(self, call: Call, host: str, channel: Channel) -> Json:
        while True:
            try:
                header, blob = await channel.receive()
            except Closed:
                self._account.check_not_revoked(host)
                raise LongwireError(
                    "host_unreachable",
                    f"The connection to {self._account.name_of(host)} was lost before it answered. "
                    "Check with `longwire list` what took effect, then try again.",
                ) from None
            if "result" in header or "error" in header:
                return header
            await call.send(header, blob)
