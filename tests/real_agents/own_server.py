"""An MCP server of the person's own, with one tool."""

import json
import sys

TOOL = {"name": "own_tool", "description": "A tool", "inputSchema": {"type": "object", "properties": {}}}

for request in map(json.loads, sys.stdin):
    if request.get("method") == "initialize":
        result = {"protocolVersion": request["params"]["protocolVersion"], "capabilities": {"tools": {}}}
        answer = {"result": result | {"serverInfo": {"name": "mine", "version": "0"}}}
    elif request.get("method") == "tools/list":
        answer = {"result": {"tools": [TOOL]}}
    else:
        answer = {"error": {"code": -32601, "message": "no such method"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | answer), flush=True)
