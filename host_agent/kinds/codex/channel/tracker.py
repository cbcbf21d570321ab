"""Follows the threads of one run of Codex's server, as its second client, and sums them up."""

import asyncio
import os
from collections.abc import Callable
from contextlib import suppress

import msgspec

from host_agent.base.background import within
from host_agent.kind_support.channel import Statement
from host_agent.kinds.codex.channel import asks
from host_agent.kinds.codex.channel.protocol import (
    AskParams,
    BackgroundTerminal,
    ItemEntry,
    Notice,
    Page,
    Read,
    Resumed,
)
from host_agent.kinds.codex.channel.rpc import AppServer, Rejected, RpcMessage
from host_agent.kinds.codex.channel.shown import ShownThreads, Thread
from host_agent.kinds.codex.channel.thread_state import POLLED, ThreadState
from host_agent.kinds.codex.errors import reset_time

_HEEDED = (
    *("thread/status/changed", "thread/settings/updated", "turn/started", "turn/completed"),
    *("item/started", "item/completed", "hook/completed", "serverRequest/resolved"),
    *("account/rateLimits/updated", POLLED),
)
_STREAMS = (
    *("item/agentMessage/delta", "item/plan/delta", "item/commandExecution/outputDelta", "turn/diff/updated"),
    *("item/reasoning/summaryTextDelta", "item/reasoning/textDelta"),
)
_REQUEST_LAG = 0.5
_FIRST_TURN_TRIES = 100  # 20 ms apart


class ThreadTracker:
    """Only `follow` changes this state, one message at a time."""

    def __init__(self, server: AppServer, shown: ShownThreads) -> None:
        self.server = server
        self.shown = shown
        self.conversations: dict[str, ThreadState] = {}
        self.asks: dict[str, asks.Ask] = {}  # oldest first
        self._resets_at: int | None = None

    @property
    def main(self) -> ThreadState:
        return self.conversations[self.shown.threads[-1].id]

    async def follow(
        self, news: "asyncio.Queue[RpcMessage | ShownThreads]", on_change: Callable[[], None]
    ) -> None:
        await self.server.call(
            "initialize",
            object,
            clientInfo={"name": "longwire", "version": "1"},
            capabilities={"experimentalApi": True, "optOutNotificationMethods": _STREAMS},
        )
        await self.server.send(method="initialized")
        await self._show(self.shown)
        for thread in (await self.server.call("thread/loaded/list", Page[str])).data:
            await self._meet(thread)
        while True:
            piece = None
            if self._flagged and not self.asks:  # a status comes just before its request, and goes just after
                with suppress(TimeoutError):
                    piece = await within(news.get(), _REQUEST_LAG)
            if piece is None:
                on_change()
                piece = await news.get()
            await (self._show(piece) if isinstance(piece, ShownThreads) else self._hear(piece))
            await self._leave_idle()

    def statement(self) -> Statement:
        main = self.main
        subagents = [it for it in self.conversations.values() if it.thread.parent_thread_id and it.working]
        # A message that goes in just as the person moves on leaves its turn running in one of these.
        earlier = [self.conversations.get(thread.id) for thread in reversed(self.shown.threads[:-1])]
        left = [it for it in earlier if it and it.turn]
        last_used = left[0] if left and not (main.turn or main.working) else main
        work = (
            *main.terminals,
            *(f"subagent {it.thread.agent_nickname}" for it in subagents),
            *("a turn in another conversation" for it in left if it.working),
        )
        request, waiting = None, self._flagged
        if ask := next(iter(self.asks.values()), None):
            asker = self.conversations.get(ask.asked.thread_id)
            request = ask.request(asker.patches if asker else {})
            waiting = None if request else "form" if ask.method == asks.ELICITATION else "approval"
        return Statement(
            run=self.shown.run,
            working=main.working,
            turns=sum(it.turns for it in self.conversations.values() if not it.thread.parent_thread_id),
            request=request,
            lingers=ask is not None and ask.asked.thread_id != main.thread.id,
            waiting=waiting,
            ending=last_used.ending(self._resets_at),
            background=work,
            mode=main.mode,
            session=main.thread.id,
            transcript_path=main.thread.path,
        )

    async def has_taken(self, submission: str) -> bool:
        """Whether a turn of this run has the prompt, in any thread that has been the main one."""
        for thread in reversed(self.shown.threads):
            if thread.path and os.path.exists(thread.path) and await self._is_in(thread, submission):
                return True
        return False

    async def _is_in(self, thread: Thread, submission: str) -> bool:
        cursor = None
        while True:
            page = await self.server.call(
                "thread/items/list", Page[ItemEntry], threadId=thread.id, sortDirection="desc", cursor=cursor
            )
            for entry in page.data:
                if entry.item.client_id == submission:
                    return True
                if entry.completed_at_ms and entry.completed_at_ms < self.shown.started * 1000:
                    return False
            if not (cursor := page.next_cursor):
                return False

    @property
    def _flagged(self) -> str | None:
        """The dialog that a thread's status shows. Some approvals are sent only to the interface."""
        flags = {flag for each in self.conversations.values() for flag in each.status.active_flags}
        return "approval" if "waitingOnApproval" in flags else None

    async def _show(self, shown: ShownThreads) -> None:
        self.shown, thread = shown, shown.threads[-1]
        await self._subscribe(self.conversations.setdefault(thread.id, ThreadState(thread)))

    async def _hear(self, message: RpcMessage) -> None:
        if message.id is not None and message.method in asks.METHODS:
            with suppress(msgspec.ValidationError):
                asked = msgspec.json.decode(message.params, type=AskParams)
                if asked.is_blocking:
                    self.asks[str(message.id)] = asks.Ask(message.id, message.method, asked)
        elif message.method in _HEEDED:
            await self._heed(message.method, msgspec.json.decode(message.params, type=Notice))

    async def _heed(self, method: str, notice: Notice) -> None:
        self.asks.pop(str(notice.request_id), None)
        if limits := notice.rate_limits:
            self._resets_at = reset_time(limits.primary, limits.secondary)
        is_active = notice.status is not None and notice.status.type == "active"
        if is_active:
            await self._meet(notice.thread_id)
        if (conversation := self.conversations.get(notice.thread_id)) is None:
            return
        conversation.hear(method, notice)
        if notice.status and notice.status.type == "notLoaded":
            conversation.is_subscribed = False
        if is_active and not conversation.is_subscribed:
            await self._subscribe(conversation, tries=_FIRST_TURN_TRIES)
        if notice.status and not is_active:
            self.asks = {id: ask for id, ask in self.asks.items() if ask.asked.thread_id != notice.thread_id}
        if method in ("turn/completed", "item/completed") and not conversation.working:
            await self._list_terminals(conversation)

    async def _meet(self, id: str) -> None:
        """Start following a working subagent or former main thread. Side conversations are left alone."""
        if id not in self.conversations:
            with suppress(Rejected):
                thread = (await self.server.call("thread/read", Read, threadId=id)).thread
                is_ours = thread.parent_thread_id or any(it.id == id for it in self.shown.threads)
                if is_ours and not thread.is_side and thread.status.type == "active":
                    await self._subscribe(self.conversations.setdefault(id, ThreadState(thread)))

    async def _subscribe(self, conversation: ThreadState, tries: int = 1) -> None:
        """The server refuses until the thread's first turn has begun to write its history."""
        for left in reversed(range(tries)):
            try:
                resumed = await self.server.call(
                    "thread/resume",
                    Resumed,
                    threadId=conversation.thread.id,
                    excludeTurns=True,
                    initialTurnsPage={"limit": 1, "itemsView": "full"},
                )
            except Rejected:
                await asyncio.sleep(0.02 if left else 0)
            else:
                conversation.catch_up(resumed, self.shown.since)
                await self._list_terminals(conversation)
                return

    async def _list_terminals(self, conversation: ThreadState) -> None:
        with suppress(Rejected):
            page = await self.server.call(
                "thread/backgroundTerminals/list", Page[BackgroundTerminal], threadId=conversation.thread.id
            )
            conversation.terminals = tuple(terminal.command for terminal in page.data)

    async def _leave_idle(self) -> None:
        """Unsubscribe from idle threads, since the server keeps their MCP servers running for subscribers."""
        for id, each in self.conversations.items():
            if each.is_subscribed and not (each is self.main or each.working or each.status.type == "active"):
                each.is_subscribed = False
                with suppress(Rejected):
                    await self.server.call("thread/unsubscribe", object, threadId=id)
