"""Carrying out one call of a tool, within the time that the agent gives its tools."""

from host_agent.base.channel import Json
from host_agent.base.enclosures import with_line
from host_agent.features.artifacts.commands import EncloseFiles
from host_agent.mcp.answers import render
from host_agent.mcp.caller import Caller
from host_agent.mcp.orders import Order, order_for
from host_agent.operations.call import STILL_WAITING
from shared import limits

# An agent that gives up on a call never learns the message's id, and its model then sends it again. So a
# wait ends first.
_PATIENT_KINDS = ("claude", "codex", "gemini")


class Toolbox:
    def __init__(self, caller: Caller, longest_wait: float | None) -> None:
        self._caller = caller
        self._longest_wait = longest_wait

    async def use(self, tool: str, arguments: Json) -> list[str]:
        order = order_for(tool, arguments)
        wanted = order.args.get("timeout")
        allowed = await self._allow(wanted) if wanted else wanted
        args = order.args | {"timeout": allowed} if wanted else order.args
        async with self._caller.call(order.operation, args, await self._body(order)) as answer:
            texts = render(order, answer)
        if allowed != wanted and answer.exit == STILL_WAITING:
            texts[-1] += f" One call waits for at most {allowed:g} s."
        return texts

    async def _body(self, order: Order) -> bytes:
        if not order.attach:
            return order.body
        async with self._caller.call(EncloseFiles.declaration, {"names": order.attach}) as answer:
            return with_line(order.body, answer.result["line"])

    async def _allow(self, wanted: float) -> float:
        if self._longest_wait is not None:
            return min(wanted, self._longest_wait)
        if wanted <= limits.MCP_WAIT / 1000:
            return wanted
        agent = await self._caller.whoami()
        longest = limits.MCP_LONG_WAIT if agent["kind"] in _PATIENT_KINDS else limits.MCP_WAIT
        return min(wanted, longest / 1000)
