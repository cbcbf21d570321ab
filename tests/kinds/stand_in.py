"""Stands in for the `longwire` command when a kind is tried without the daemon. Logs each call."""

import json
import os
import sys
from pathlib import Path

FOLDER = Path(sys.argv[0]).parent


def log(**entry):
    with open(FOLDER / "calls.jsonl", "a") as calls:
        calls.write(json.dumps(entry | {"token": os.environ.get("LONGWIRE_TOKEN")}) + "\n")


def serve_mcp():
    for request in map(json.loads, sys.stdin):
        method, parameters = request.get("method"), request.get("params", {})
        if method == "initialize":
            result = {"protocolVersion": parameters["protocolVersion"], "capabilities": {"tools": {}}}
            answer = {"result": result | {"serverInfo": {"name": "longwire", "version": "0"}}}
        elif method == "tools/list":
            schema = {"description": "A tool", "inputSchema": {"type": "object", "properties": {}}}
            answer = {"result": {"tools": [{"name": name} | schema for name in ("reply", "stop")]}}
        elif method == "tools/call":
            log(tool=parameters["name"])
            answer = {"result": {"content": [{"type": "text", "text": "the tool ran"}]}}
        else:
            answer = {"error": {"code": -32601, "message": "no such method"}}
        if "id" in request:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | answer), flush=True)


if sys.argv[1] == "hook":
    sys.stdin.read()
elif sys.argv[1] == "mcp":
    serve_mcp()
else:
    log(command=sys.argv[1:])
    print("the command ran")
