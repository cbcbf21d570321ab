"""OpenCode takes settings in a variable. A plugin named there stands in for hooks."""

import json
from pathlib import Path

from msgspec.structs import replace

from host_agent.kinds.kind import Kind
from host_agent.kinds.request import MCP_SERVER, Launch, LaunchRequest
from host_agent.kinds.wiring import common

VARIABLE = "OPENCODE_CONFIG_CONTENT"
_ASK = {"*": "ask"}
_MODE_PERMISSIONS: dict[str | None, common.Settings] = {
    "read-only": {"edit": "deny", "bash": _ASK, f"{MCP_SERVER}_*": "ask"},
    "ask": {"edit": _ASK, "bash": _ASK, f"{MCP_SERVER}_*": "ask"},
    "edit": {"bash": _ASK, f"{MCP_SERVER}_*": "ask"},
}


def wire(kind: Kind, request: LaunchRequest, launch: Launch) -> Launch:
    plugin = Path(request.folder, "opencode-plugin.js")
    ours: common.Settings = {
        "plugin": [plugin.as_uri()],
        "permission": _MODE_PERMISSIONS.get(request.mode, {}),
    }
    if request.mcp:
        ours["mcp"] = {MCP_SERVER: {"type": "local", "command": [request.longwire, "mcp"]}}
    theirs = common.parse_settings(request.env.get(VARIABLE) or "{}", VARIABLE)
    if isinstance(theirs.get("permission"), str):
        theirs["permission"] = {"*": theirs["permission"]}
    # An agent started by an OpenCode agent inherits the variable, and must not load both plugins.
    theirs["plugin"] = [
        name for name in theirs.get("plugin", []) if not str(name).endswith(f"/{plugin.name}")
    ]
    return replace(
        launch,
        env=launch.env | {VARIABLE: json.dumps(common.merge(theirs, ours))},
        files={str(plugin): _plugin(request)},
    )


def _plugin(request: LaunchRequest) -> str:
    allowed = {
        "bash": [f"{command} *" for command in common.approved_commands(request)],
        "external_directory": [f"{request.bodies_folder}/*"],
        **{f"{MCP_SERVER}_{tool}": ["*"] for tool in request.preapproved_tools},
    }
    source = Path(__file__).with_name("opencode_plugin.js").read_text(encoding="utf-8")
    constants = {"LONGWIRE": request.longwire, "ALLOWED": allowed, "MODEL": request.model}
    return "".join(f"const {name} = {json.dumps(value)}\n" for name, value in constants.items()) + source
