"""Gives Codex prompts and answers through its server, and keeps in touch with that."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import closing, suppress
from itertools import chain, repeat

import msgspec
from websockets import WebSocketException

from host_agent.base.backoff import pauses
from host_agent.kind_support.channel import Channel, Statement
from host_agent.kind_support.verdicts import Outcome, Refusal, Verdict
from host_agent.kinds.codex.channel.asks import Ask
from host_agent.kinds.codex.channel.conversation import Conversation
from host_agent.kinds.codex.channel.protocol import Started
from host_agent.kinds.codex.channel.rpc import Message, Rejected, Server, connect
from host_agent.kinds.codex.channel.shown import Shown
from host_agent.kinds.codex.channel.tracker import Client
from host_agent.kinds.codex.errors import EMPTY_TURN
from shared import limits
from shared.errors import LongwireError

log = logging.getLogger(__name__)


class CodexChannel(Channel):
    def __init__(self, path: str, on_change: Callable[[], None]) -> None:
        super().__init__(path, on_change)
        self._statement: Statement | None = None
        self._client: Client | None = None
        self._withdrawn: str | None = None

    @property
    def statement(self) -> Statement | None:
        return self._statement

    async def run(self) -> None:
        # The runner listens within moments of its start, or never: then Codex runs without it.
        for pause in chain(repeat(0.05, 100), pauses(0.1, 2)):
            try:
                await self._stay_connected()
            except* (OSError, EOFError, WebSocketException):
                pass
            except* (Rejected, msgspec.DecodeError) as errors:
                log.warning("Codex's server was not understood: %s", errors.exceptions[0])
                pause = 30
            finally:
                self._state(None)
            await asyncio.sleep(pause)

    async def submit(self, submission: str, text: str, *, now: bool) -> Verdict:
        if (client := self._client) is None or (now and not await self._until_step_ends(client, submission)):
            return Outcome.NOT_TAKEN
        try:
            return await self._start_turn(client, submission, text)
        except (ConnectionError, Rejected, msgspec.DecodeError):
            return Outcome.UNKNOWN

    async def recover(self, submission: str) -> Verdict:
        if (client := self._client) is None:
            return Outcome.UNKNOWN
        conversations = list(client.conversations.values())

        def is_settled() -> bool:
            is_taken = any(submission in each.taken for each in conversations)
            return is_taken or not any(it.working for it in conversations if not it.thread.parent_thread_id)

        with suppress(ConnectionError, Rejected, msgspec.DecodeError):
            if not await client.has_taken(submission):
                await self._until(client, is_settled)  # it may be waiting for the turn's next step
                if not any(submission in it.taken for it in conversations):
                    return Outcome.TAKEN if await client.has_taken(submission) else Outcome.NOT_TAKEN
            return Outcome.TAKEN
        return Outcome.UNKNOWN

    def withdraw(self, submission: str) -> None:
        self._withdrawn = submission
        self._changes.notify()

    async def decide(self, request: str, approve: bool) -> None:
        await self._respond(request, lambda ask: ask.decision(approve))

    async def answer(self, request: str, answers: list[list[str]]) -> None:
        await self._respond(request, lambda ask: ask.answer(answers))

    async def _until_step_ends(self, client: Client, submission: str) -> bool:
        """The server can't give a prompt back, so it gets one at the last moment. False if none comes.

        After a tool, Codex waits for our hook, and that is time enough for the prompt to join the next step.
        """
        main = client.main
        steps = main.steps

        def is_wanted() -> bool:
            return main.working and main is client.main and submission != self._withdrawn

        with suppress(ConnectionError):
            await self._until(client, lambda: main.steps != steps or not is_wanted())
            return is_wanted()
        return False

    async def _start_turn(self, client: Client, submission: str, text: str) -> Verdict:
        """If a turn is running, the prompt joins its next step."""
        main = client.main
        try:
            started = await client.server.call(
                "turn/start",
                Started,
                threadId=main.thread.id,
                clientUserMessageId=submission,
                input=[{"type": "text", "text": text}],
            )
        except Rejected as error:
            # A review or a compaction can't be joined.
            return Outcome.NOT_TAKEN if main.working or main is not client.main else Refusal(str(error))
        await self._until(client, lambda: submission in main.taken or started.turn.id in main.ended)
        if submission in main.taken or await client.has_taken(submission):
            return Outcome.TAKEN
        return _why_untaken(main)

    async def _respond(self, request: str, result: Callable[[Ask], object]) -> None:
        if self._client and (ask := self._client.asks.get(request)):
            with suppress(ConnectionError):
                await self._client.server.send(id=ask.id, result=result(ask))
                return
        raise LongwireError("agent_not_ready", "The agent no longer waits for that answer. Look again.")

    async def _stay_connected(self) -> None:
        runner, writer = await asyncio.open_unix_connection(self._path, limit=limits.MAX_BODY)

        async def next_shown() -> Shown:
            return msgspec.json.decode(await runner.readuntil(), type=Shown)

        with closing(writer):
            # The server names itself after its first client, which must be the interface.
            while not (shown := await next_shown()).threads:
                pass
            news: asyncio.Queue[Message | Shown] = asyncio.Queue()
            async with connect(shown.server) as socket, asyncio.TaskGroup() as tasks:
                client = Client(Server(socket), shown)
                tasks.create_task(client.server.listen(news.put_nowait))
                tasks.create_task(client.follow(news, lambda: self._state(client)))
                while True:
                    news.put_nowait(await next_shown())

    def _state(self, client: Client | None) -> None:
        self._client = client
        statement = client.statement() if client else None
        if statement != self.statement:
            self._statement = statement
            self._on_change()
        self._changes.notify()

    async def _until(self, client: Client, condition: Callable[[], bool]) -> None:
        await self._changes.until(lambda: condition() or self._client is not client)
        if not condition():
            raise ConnectionError


def _why_untaken(conversation: Conversation) -> Verdict:
    """Its turn is over, and Codex keeps nothing for the next one."""
    ending = conversation.ending(None)
    if ending is None or ending.interrupted:
        return Outcome.NOT_TAKEN
    if ending.failure and conversation.refusal is None:
        return Outcome.NOT_TAKEN if ending.failure.cause == "limit" else Refusal(ending.failure.text)
    return Refusal(conversation.refusal or EMPTY_TURN)
