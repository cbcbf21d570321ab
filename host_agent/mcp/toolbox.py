"""Carrying out one call of a tool, within the time that the agent gives its tools."""

from typing import Any

from host_agent.base.arg import ENCLOSURES
from host_agent.base.channel import Json
from host_agent.base.enclosures import with_line
from host_agent.base.spec import Operation
from host_agent.features.artifacts.commands import EncloseFiles
from host_agent.mcp.answers import render
from host_agent.mcp.arguments import operation_for
from host_agent.mcp.caller import DaemonCaller
from host_agent.operations.call import STILL_WAITING
from shared import limits


class Toolbox:
    def __init__(self, caller: DaemonCaller, longest_wait: float | None) -> None:
        self._caller = caller
        self._longest_wait = longest_wait

    async def use(self, tool: str, arguments: Json) -> list[str]:
        args = operation_for(tool, arguments)
        wanted = vars(args).get("timeout")
        allowed = await self._allow(wanted) if wanted else wanted
        if wanted:
            vars(args)["timeout"] = allowed
        await self._enclose(args)
        async with self._caller.call(args) as answer:
            texts = render(args, answer)
        if allowed != wanted and answer.exit == STILL_WAITING:
            texts[-1] += f" One call waits for at most {allowed:g} s."
        return texts

    async def _enclose(self, args: Operation[Any]) -> None:
        """Name the attachments in the body, if there are any."""
        values = vars(args)
        for each in args.declared_args:
            if each.type == ENCLOSURES and values[each.name]:
                async with self._caller.call(EncloseFiles(names=values[each.name])) as answer:
                    values["body"] = with_line(values["body"], answer.result["line"])

    async def _allow(self, wanted: float) -> float:
        """A wait ends before the agent gives up on the call, or its model would send the message again."""
        if self._longest_wait is not None:
            return min(wanted, self._longest_wait)
        if wanted <= limits.MCP_WAIT / 1000:
            return wanted
        from host_agent.kinds.adapters import ADAPTERS  # each agent has a server, and few of them wait

        adapter = ADAPTERS.get((await self._caller.whoami())["kind"] or "")
        longest = limits.MCP_LONG_WAIT if adapter and adapter.has_patient_tools else limits.MCP_WAIT
        return min(wanted, longest / 1000)
