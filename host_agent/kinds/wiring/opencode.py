"""OpenCode takes settings in variables, which name a plugin for its server and one for its interface."""

import json
import re
from pathlib import Path

from msgspec.structs import replace

from host_agent.kinds.endings import LIMIT_WORDS
from host_agent.kinds.kind import Kind
from host_agent.kinds.request import MCP_SERVER, Launch, LaunchRequest
from host_agent.kinds.wiring import common

VARIABLE = "OPENCODE_CONFIG_CONTENT"
_TUI_VARIABLE = "OPENCODE_TUI_CONFIG"
_STEPS = "longwire-steps"  # the name under which the two plugins talk, inside its process
_ASK = {"*": "ask"}
_MODE_PERMISSIONS: dict[str | None, common.Settings] = {
    "read-only": {"edit": "deny", "bash": _ASK, f"{MCP_SERVER}_*": "ask"},
    "ask": {"edit": _ASK, "bash": _ASK, f"{MCP_SERVER}_*": "ask"},
    "edit": {"bash": _ASK, f"{MCP_SERVER}_*": "ask"},
}
# A rule for all agents comes after the plan agent's own, and would let it ask to edit anything.
_PLAN_ONLY_PLANS = {"plan": {"permission": {"edit": {"*": "deny", "*plans/*.md": "ask"}}}}


def wire(kind: Kind, request: LaunchRequest, launch: Launch) -> Launch:
    launch = _with_server_plugin(request, launch)
    if not request.channel_socket:
        return launch
    if "--pure" in launch.argv or request.env.get("OPENCODE_PURE", "").lower() in ("1", "true"):
        return replace(launch, no_channel="with --pure or OPENCODE_PURE it loads no plugin")
    return _with_channel(request, launch)


def _with_server_plugin(request: LaunchRequest, launch: Launch) -> Launch:
    plugin = Path(request.folder, "opencode-plugin.js")
    ours: common.Settings = {"permission": _MODE_PERMISSIONS.get(request.mode, {})}
    if request.mode == "ask":
        ours["agent"] = _PLAN_ONLY_PLANS
    if request.mcp:
        ours["mcp"] = {MCP_SERVER: {"type": "local", "command": [request.longwire, "mcp"]}}
    theirs = common.parse_settings(request.env.get(VARIABLE) or "{}", VARIABLE)
    if isinstance(theirs.get("permission"), str):
        theirs["permission"] = {"*": theirs["permission"]}
    allowed = {
        "bash": [f"{command} *" for command in common.approved_commands(request)],
        "external_directory": [f"{request.bodies_folder}/*"],
        **{f"{MCP_SERVER}_{tool}": ["*"] for tool in request.preapproved_tools},
    }
    their_env = {_TUI_VARIABLE: request.env.get(_TUI_VARIABLE, "")}
    source = common.script(
        "opencode_plugin.js", ALLOWED=allowed, MODEL=request.model, STEPS=_STEPS, THEIR_ENV=their_env
    )
    return replace(
        launch,
        env=launch.env | {VARIABLE: json.dumps(common.merge(_with_plugin(theirs, plugin), ours))},
        files={str(plugin): source},
    )


def _with_channel(request: LaunchRequest, launch: Launch) -> Launch:
    plugin, settings = Path(request.folder, "opencode-channel.js"), Path(request.folder, "opencode-tui.json")
    source = common.plugin_source(
        "opencode_channel.js", SOCKET=request.channel_socket, STEPS=_STEPS, LIMIT_WORDS=LIMIT_WORDS.pattern
    )
    files = {str(plugin): source, str(settings): json.dumps(_with_plugin(_their_tui(request), plugin))}
    return replace(launch, env=launch.env | {_TUI_VARIABLE: str(settings)}, files=launch.files | files)


def _their_tui(request: LaunchRequest) -> common.Settings:
    """The file that ours stands in for, with the paths that were relative to it spelled out."""
    path = Path(request.cwd, request.env.get(_TUI_VARIABLE, ""))
    if not path.is_file():
        return {}
    folder = json.dumps(f"{path.parent}/")[1:-1]
    text = json.dumps(common.read_settings(path))
    return common.parse_settings(
        re.sub(r'(?:"|{file:)(?=\.\.?/)', lambda at: at[0] + folder, text), str(path)
    )


def _with_plugin(settings: common.Settings, plugin: Path) -> common.Settings:
    # An agent started by an OpenCode agent inherits its settings, and must not load both plugins.
    others = [name for name in settings.get("plugin", []) if not str(name).endswith(f"/{plugin.name}")]
    return settings | {"plugin": [*others, plugin.as_uri()]}
