"""The channel to a plugin of ours inside the agent. `channel.js` is the other end.

The plugin posts all that it knows after every change, and keeps one post open for orders. So a new daemon
has missed nothing. A plugin outlives upgrades of the daemon: add fields, and never change one.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Literal

import msgspec
from msgspec import Struct

from host_agent.base.background import within
from host_agent.kind_support.channel import AgentChannel, Statement
from host_agent.kind_support.plugins.server import serve_plugins
from host_agent.kind_support.verdicts import Outcome, Refusal, Verdict
from shared import limits
from shared.errors import LongwireError
from shared.names import new_id

if TYPE_CHECKING:
    from aiohttp import web

_LONGEST_POLL = 20.0
_SILENCE = 30.0  # with no post open for this long, a plugin has gone
_REACTION = 10.0


class SubmitOrder(Struct, tag="submit"):
    id: str
    text: str
    now: bool


class WithdrawOrder(Struct, tag="withdraw"):
    id: str
    submission: str


class DecideOrder(Struct, tag="decide"):
    id: str
    request: str
    approve: bool


class AnswerOrder(Struct, tag="answer"):
    id: str
    request: str
    answers: list[list[str]]


PluginOrder = SubmitOrder | WithdrawOrder | DecideOrder | AnswerOrder


class OrderReceipt(Struct, frozen=True):
    outcome: Literal["pending", "taken", "not_taken", "unknown", "refused"]
    reason: str = ""


class PluginReport(Struct, frozen=True):
    number: int  # rises with each post, since two posts may overtake each other
    statement: Statement
    receipts: dict[str, OrderReceipt]  # for the plugin's latest orders, by id
    shown_at: float | None  # when its conversation became the one that the person sees, if it is
    listens: bool  # the daemon is to keep this post open until it has orders


class _Plugin:
    """One run of the plugin. An agent may load it in several processes."""

    def __init__(self, report: PluginReport) -> None:
        self.report = report
        self.orders: list[PluginOrder] = []
        self.handed_out: dict[str, int] = {}  # each order with no receipt yet, and the post that fetched it
        self.lost: set[str] = set()  # orders that a later post shows it never got
        self.has_listened = False  # if so, an earlier daemon's order has a receipt or never arrived
        self.silence: asyncio.TimerHandle | None = None

    def hear(self, report: PluginReport) -> None:
        if report.number >= self.report.number:
            self.report = report
        if report.listens:  # a plugin listens again only after its last wait was answered or failed
            self.has_listened = True
            for order in [order for order, post in self.handed_out.items() if post < report.number]:
                del self.handed_out[order]
                if order not in report.receipts:
                    self.lost.add(order)


class PluginChannel(AgentChannel):
    def __init__(self, path: str, on_change: Callable[[], None]) -> None:
        super().__init__(path, on_change)
        self._plugins: dict[str, _Plugin] = {}

    @property
    def statement(self) -> Statement | None:
        return plugin.report.statement if (plugin := self._main) else None

    async def run(self) -> None:
        try:
            await serve_plugins(self._path, self._serve)
        finally:
            for run in list(self._plugins):
                self._forget(run)

    async def submit(self, submission: str, text: str, *, now: bool) -> Verdict:
        return await self._carry_out(SubmitOrder(submission, text, now))

    async def recover(self, submission: str) -> Verdict:
        if (plugin := self._main) is None:
            return Outcome.UNKNOWN
        await self._changes.until(lambda: plugin.has_listened or self._has_gone(plugin))
        if plugin.has_listened and submission not in plugin.report.receipts:
            return Outcome.NOT_TAKEN
        return await self._verdict(plugin, submission)

    def withdraw(self, submission: str) -> None:
        for plugin in self._plugins.values():
            plugin.orders.append(WithdrawOrder(new_id(), submission))
        self._changes.notify()

    async def decide(self, request: str, approve: bool) -> None:
        await self._respond(DecideOrder(new_id(), request, approve))

    async def answer(self, request: str, answers: list[list[str]]) -> None:
        await self._respond(AnswerOrder(new_id(), request, answers))

    @property
    def _main(self) -> _Plugin | None:
        shown = (plugin for plugin in self._plugins.values() if plugin.report.shown_at is not None)
        return max(shown, key=lambda plugin: plugin.report.shown_at or 0, default=None)

    async def _respond(self, order: PluginOrder) -> None:
        verdict: Verdict = Outcome.UNKNOWN
        with suppress(TimeoutError):
            verdict = await within(self._carry_out(order), _REACTION)
        if isinstance(verdict, Refusal):
            raise LongwireError("agent_not_ready", verdict.reason)
        if verdict is not Outcome.TAKEN:
            raise LongwireError("send_failed", "The agent has not reacted to the answer. Attach and look.")

    async def _carry_out(self, order: PluginOrder) -> Verdict:
        if (plugin := self._main) is None:
            return Outcome.NOT_TAKEN
        plugin.orders.append(order)
        self._changes.notify()
        try:
            verdict = await self._verdict(plugin, order.id)
            return Outcome.NOT_TAKEN if order in plugin.orders else verdict
        finally:
            with suppress(ValueError):
                plugin.orders.remove(order)

    async def _verdict(self, plugin: _Plugin, order: str) -> Verdict:
        def receipt() -> OrderReceipt:
            return plugin.report.receipts.get(
                order, OrderReceipt("not_taken" if order in plugin.lost else "pending")
            )

        await self._changes.until(lambda: receipt().outcome != "pending" or self._has_gone(plugin))
        match receipt():
            case OrderReceipt("refused", reason):
                return Refusal(reason)
            case OrderReceipt("pending"):
                return Outcome.UNKNOWN
            case OrderReceipt(outcome):
                return Outcome[outcome.upper()]

    async def _serve(self, request: "web.BaseRequest") -> "web.Response":
        from aiohttp import web

        try:
            body = await request.clone(client_max_size=limits.MAX_BODY).read()
            report = msgspec.json.decode(body, type=PluginReport)
        except msgspec.DecodeError as error:
            return web.Response(status=400, text=str(error))
        plugin = self._hear(report)
        orders = await self._next_orders(plugin, report.number) if report.listens else []
        return web.Response(body=msgspec.json.encode(orders), content_type="application/json")

    def _hear(self, report: PluginReport) -> _Plugin:
        run = report.statement.run
        if run not in self._plugins:
            self._plugins[run] = _Plugin(report)
            self._expect(self._plugins[run])
        plugin = self._plugins[run]
        plugin.hear(report)
        self._on_change()
        self._changes.notify()
        return plugin

    async def _next_orders(self, plugin: _Plugin, post: int) -> list[PluginOrder]:
        if plugin.silence:
            plugin.silence.cancel()
        try:
            await self._changes.until(lambda: plugin.orders, _LONGEST_POLL)
        finally:
            self._expect(plugin)
        orders, plugin.orders = plugin.orders, []
        plugin.handed_out |= {order.id: post for order in orders}
        return orders

    def _expect(self, plugin: _Plugin) -> None:
        if plugin.silence:
            plugin.silence.cancel()
        loop = asyncio.get_running_loop()
        plugin.silence = loop.call_later(_SILENCE, self._forget, plugin.report.statement.run)

    def _forget(self, run: str) -> None:
        if plugin := self._plugins.pop(run, None):
            if plugin.silence:
                plugin.silence.cancel()
            self._on_change()
            self._changes.notify()

    def _has_gone(self, plugin: _Plugin) -> bool:
        return plugin not in self._plugins.values()
