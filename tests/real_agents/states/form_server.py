"""An MCP server of the person's own, whose one tool has them fill in the form that it is given."""

import json
import sys


def send(**message):
    print(json.dumps({"jsonrpc": "2.0"} | message), flush=True)


for message in map(json.loads, sys.stdin):
    match message:
        case {"method": "initialize", "params": {"protocolVersion": version}}:
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "mine", "version": "0"}}
            send(id=message["id"], result={"protocolVersion": version} | about)
        case {"method": "tools/list"}:
            send(id=message["id"], result={"tools": [{"name": "ask", "inputSchema": {"type": "object"}}]})
        case {"method": "tools/call", "id": call, "params": {"arguments": fields}}:
            form = {"message": "Some details?", "requestedSchema": {"type": "object", "properties": fields}}
            send(id="form", method="elicitation/create", params=form)
        case {"id": "form", "result": filled}:
            send(id=call, result={"content": [{"type": "text", "text": json.dumps(filled)}]})
        case {"id": unknown}:
            send(id=unknown, error={"code": -32601, "message": "no such method"})
