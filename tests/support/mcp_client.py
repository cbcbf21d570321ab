"""An agent that uses `longwire mcp` through the SDK's own client."""

import json
from contextlib import asynccontextmanager

from mcp import Client, StdioServerParameters


class Agent:
    def __init__(self, client):
        self.client = client

    async def call(self, tool, /, **arguments):
        """The JSON, and the notes after it."""
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        return json.loads(result.content[0].text), " ".join(part.text for part in result.content[1:])

    async def json(self, tool, /, **arguments):
        return (await self.call(tool, **arguments))[0]

    async def refusal(self, tool, /, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error, result.content
        return json.loads(result.content[0].text)["error"]


@asynccontextmanager
async def serving(host, *words, env=None):
    program, *args = host.command("mcp", *words)
    server = StdioServerParameters(command=program, args=args, env=host.env | (env or {}), cwd=host.work)
    async with Client(server) as client:
        yield Agent(client)
