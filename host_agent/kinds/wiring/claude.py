"""Claude Code takes everything in two files named on its command line."""

import json
import re
from pathlib import Path

from msgspec.structs import replace

from host_agent.kinds.flags import take_flag
from host_agent.kinds.kind import Kind
from host_agent.kinds.request import MCP_SERVER, Launch, LaunchRequest
from host_agent.kinds.wiring import common


def wire(kind: Kind, request: LaunchRequest, launch: Launch) -> Launch:
    # It heeds only the last --settings, so the person's go into ours.
    given, args = take_flag(launch.argv, {"--settings"})
    theirs = _their_settings(given[-1], request.cwd) if given else {}
    documents = {"settings": common.merge(theirs, _our_settings(kind, request))}
    if request.mcp:
        documents["mcp-config"] = {"mcpServers": {MCP_SERVER: {"command": request.longwire, "args": ["mcp"]}}}
    paths = {flag: f"{request.folder}/claude-{flag}.json" for flag in documents}
    return replace(
        launch,
        # With the equals sign, --mcp-config doesn't swallow a prompt that follows it.
        argv=[*(f"--{flag}={path}" for flag, path in paths.items()), *args],
        files={paths[flag]: json.dumps(document, indent=2) for flag, document in documents.items()},
    )


def _their_settings(value: str, cwd: str) -> common.Settings:
    if value.lstrip().startswith("{"):
        return common.parse_settings(value, "--settings")
    return common.read_settings(Path(cwd, value))


def _our_settings(kind: Kind, request: LaunchRequest) -> common.Settings:
    hook = {"type": "command", "command": common.hook_command(request)}
    # We have no answer to a prompt's hook, so the model's request need not wait for it.
    hooks = {
        name: [{"hooks": [hook | {"async": True} if type == "prompt" else hook]}]
        for name, type in kind.events.items()
    }
    bodies = re.sub(r"[*?\[\]]", r"\\\g<0>", request.bodies_folder)
    allowed = [
        *(f"Bash({command} *)" for command in common.approved_commands(request)),
        *(f"mcp__{MCP_SERVER}__{tool}" for tool in request.preapproved_tools if request.mcp),
        f"Read(/{bodies}/**)",  # two slashes make the path absolute
    ]
    return {"hooks": hooks, "permissions": {"allow": allowed}}
