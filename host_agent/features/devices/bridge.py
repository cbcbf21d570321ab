"""`python -m host_agent.features.devices.bridge`: the MCP client of one device, in a process of its own.

That keeps the slow import of the SDK out of the daemon. It reads the server's command, and then each `Use`,
as a line of JSON, and answers each `Use` with a `Result`. When its input ends, as it does if the daemon dies,
it ends the server.
"""

import asyncio
import os
import sys
from base64 import b64decode
from collections.abc import AsyncIterator

from mcp import Client, MCPError, StdioServerParameters, types

from host_agent.features.devices.records import Media, Result, Tool, Use
from shared import limits
from shared.codec import decode, encode


async def main() -> None:
    lines = asyncio.StreamReader(limit=limits.MAX_DEVICE_RESULT)
    await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(lines), sys.stdin)
    command = decode(await lines.readline(), list[str])
    uses: asyncio.Queue[Use] = asyncio.Queue()
    async with asyncio.TaskGroup() as group:
        serving = group.create_task(_serve(command, uses))
        async for line in lines:
            uses.put_nowait(decode(line, Use))
        serving.cancel()


async def _serve(command: list[str], uses: asyncio.Queue[Use]) -> None:
    server = StdioServerParameters(command=command[0], args=command[1:], env=dict(os.environ))
    try:
        async with Client(server) as client:
            while True:
                _answer(await _use(client, await uses.get()))
    except Exception as error:
        _answer(Result(failure=f"its server didn't start ({_cause(error)})", has_ended=True))


async def _use(client: Client, use: Use) -> Result:
    try:
        if use.tool is None:
            async with asyncio.timeout(use.timeout):
                return Result(tools=[tool async for tool in _tools(client)])
        return _result(await client.call_tool(use.tool, use.arguments, read_timeout_seconds=use.timeout))
    except MCPError as error:
        if error.code == types.REQUEST_TIMEOUT:
            return Result(failure=f"it gave no answer in {use.timeout:g} s")
        if error.code == types.CONNECTION_CLOSED:
            return Result(failure="its server has ended", has_ended=True)
        return Result(text=error.message, is_error=True)
    except Exception as error:
        return Result(failure=f"it gave no proper answer ({_cause(error)})")


async def _tools(client: Client) -> AsyncIterator[Tool]:
    cursor = None
    for _ in range(limits.DEVICE_TOOL_PAGES):
        page = await client.list_tools(cursor=cursor)
        for tool in page.tools:
            yield Tool(tool.name, tool.description or "", tool.input_schema)
        if not (cursor := page.next_cursor):
            return


def _result(result: types.CallToolResult) -> Result:
    texts, media = [], []
    for part in result.content:
        if isinstance(part, types.ImageContent | types.AudioContent):
            media.append(Media(part.mime_type, b64decode(part.data)))
        else:
            texts.append(part.text if isinstance(part, types.TextContent) else part.model_dump_json())
    if not texts and result.structured_content is not None:
        texts.append(encode(result.structured_content).decode())
    return Result(text="\n".join(texts), media=media, is_error=result.is_error)


def _answer(result: Result) -> None:
    if len(line := encode(result)) >= limits.MAX_DEVICE_RESULT:
        line = encode(Result(failure=f"its answer is over {limits.MAX_DEVICE_RESULT >> 20} MiB"))
    sys.stdout.buffer.write(line + b"\n")
    sys.stdout.buffer.flush()


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error)[:200] or type(error).__name__


if __name__ == "__main__":
    asyncio.run(main())
