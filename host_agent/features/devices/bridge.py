"""`python -m host_agent.features.devices.bridge`: the MCP client of one device, in a process of its own.

A separate process keeps the slow import of the SDK out of the daemon. It reads lines of JSON: first the
server's command, and then each `DeviceRequest`, which it answers with a `DeviceReply`. When its input ends,
as it does if the daemon dies, it ends the server.
"""

import asyncio
import os
import sys
from base64 import b64decode
from collections.abc import AsyncIterator

from mcp import Client, MCPError, StdioServerParameters, types

from host_agent.features.devices.records import DeviceReply, DeviceRequest, DeviceTool, Media
from shared import limits
from shared.codec import decode, encode


async def main() -> None:
    lines = asyncio.StreamReader(limit=limits.MAX_DEVICE_RESULT)
    await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(lines), sys.stdin)
    command = decode(await lines.readline(), list[str])
    requests: asyncio.Queue[DeviceRequest] = asyncio.Queue()
    async with asyncio.TaskGroup() as group:
        serving = group.create_task(_serve(command, requests))
        async for line in lines:
            requests.put_nowait(decode(line, DeviceRequest))
        serving.cancel()


async def _serve(command: list[str], requests: asyncio.Queue[DeviceRequest]) -> None:
    server = StdioServerParameters(command=command[0], args=command[1:], env=dict(os.environ))
    try:
        async with Client(server) as client:
            while True:
                _answer(await _request(client, await requests.get()))
    except Exception as error:
        _answer(DeviceReply(failure=f"its server didn't start ({_cause(error)})", has_ended=True))


async def _request(client: Client, request: DeviceRequest) -> DeviceReply:
    try:
        if request.tool is None:
            async with asyncio.timeout(request.timeout):
                return DeviceReply(tools=[tool async for tool in _tools(client)])
        return _result(
            await client.call_tool(request.tool, request.arguments, read_timeout_seconds=request.timeout)
        )
    except MCPError as error:
        if error.code == types.REQUEST_TIMEOUT:
            return DeviceReply(failure=f"it gave no answer in {request.timeout:g} s")
        if error.code == types.CONNECTION_CLOSED:
            return DeviceReply(failure="its server has ended", has_ended=True)
        return DeviceReply(text=error.message, is_error=True)
    except Exception as error:
        return DeviceReply(failure=f"it gave no proper answer ({_cause(error)})")


async def _tools(client: Client) -> AsyncIterator[DeviceTool]:
    cursor = None
    for _ in range(limits.DEVICE_TOOL_PAGES):
        page = await client.list_tools(cursor=cursor)
        for tool in page.tools:
            yield DeviceTool(tool.name, tool.description or "", tool.input_schema)
        if not (cursor := page.next_cursor):
            return


def _result(result: types.CallToolResult) -> DeviceReply:
    texts, media = [], []
    for part in result.content:
        if isinstance(part, types.ImageContent | types.AudioContent):
            media.append(Media(part.mime_type, b64decode(part.data)))
        else:
            texts.append(part.text if isinstance(part, types.TextContent) else part.model_dump_json())
    if not texts and result.structured_content is not None:
        texts.append(encode(result.structured_content).decode())
    return DeviceReply(text="\n".join(texts), media=media, is_error=result.is_error)


def _answer(result: DeviceReply) -> None:
    if len(line := encode(result)) >= limits.MAX_DEVICE_RESULT:
        line = encode(DeviceReply(failure=f"its answer is over {limits.MAX_DEVICE_RESULT >> 20} MiB"))
    sys.stdout.buffer.write(line + b"\n")
    sys.stdout.buffer.flush()


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error)[:200] or type(error).__name__


if __name__ == "__main__":
    asyncio.run(main())
