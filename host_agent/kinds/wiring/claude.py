"""Claude Code takes everything in files named on its command line."""

import json
import re
import sys
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from host_agent.base.versions import VERSION
from host_agent.kinds.flags import take_flag
from host_agent.kinds.history import claude_home
from host_agent.kinds.kind import Kind
from host_agent.kinds.request import MCP_SERVER, Launch, LaunchRequest
from host_agent.kinds.wiring import common

_APPROVAL_SECONDS = 7 * 24 * 3600  # its hook waits for a person
_MANAGED = "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"


def wire(kind: Kind, request: LaunchRequest, launch: Launch) -> Launch:
    # It heeds only the last --settings, so the person's go into ours.
    given, args = take_flag(launch.argv, {"--settings"})
    theirs = _their_settings(given[-1], request.cwd) if given else {}
    documents = {"settings": common.merge(theirs, _our_settings(kind, request))}
    if request.mcp:
        documents["mcp-config"] = {"mcpServers": {MCP_SERVER: {"command": request.longwire, "args": ["mcp"]}}}
    paths = {flag: _path(request.folder, flag) for flag in documents}
    files = {paths[flag]: json.dumps(document, indent=2) for flag, document in documents.items()}
    mods = []
    if request.channel_socket:
        mods.append(folder := f"{request.folder}/claude-mod")
        main = f"{folder}.main"  # outside the mod, which is loaded again when one of its files changes
        source = common.plugin_source(
            "claude_mod.js",
            MAIN=main,
            SOCKET=request.channel_socket,
            NEEDS_TOOLS=request.mcp and _has_sandbox(theirs, request.cwd, request.env),
            PLANS=request.mode == "read-only",
        )
        files |= _mod(folder, MCP_SERVER, source) | {main: ""}
    if request.check_socket:
        mods.append(folder := f"{request.folder}/claude-files")
        source = common.script(
            "file_check.js", "claude_files.js", CHECK_SOCKET=request.check_socket, AGENT=request.agent
        )
        files |= _mod(folder, f"{MCP_SERVER}-files", source)
    flags = [*paths.items(), *(("plugin-dir", folder) for folder in mods)]
    return replace(
        launch,
        # With the equals sign, --mcp-config doesn't swallow a prompt that follows it.
        argv=[*(f"--{flag}={path}" for flag, path in flags), *args],
        files=files | common.forked_history("claude", request, launch.session),
    )


def is_sandboxed(folder: str, cwd: str, env: Mapping[str, str]) -> bool:
    """Whether its commands can't reach the daemon's socket. A person may switch that while it runs."""
    return _has_sandbox(common.settings_in(Path(_path(folder, "settings"))), cwd, env)


def _has_sandbox(given: common.Settings, cwd: str, env: Mapping[str, str]) -> bool:
    strongest_first = (
        common.settings_in(Path(_MANAGED, "managed-settings.json")),
        given,
        common.settings_in(Path(cwd, ".claude/settings.local.json")),
        common.settings_in(Path(cwd, ".claude/settings.json")),
        common.settings_in(claude_home(env, cwd) / "settings.json"),
    )
    for settings in strongest_first:
        match settings:
            case {"sandbox": {"enabled": bool(is_enabled)}}:
                return is_enabled
    return False


def _path(folder: str, flag: str) -> str:
    return f"{folder}/claude-{flag}.json"


def _mod(folder: str, name: str, source: str) -> dict[str, str]:
    return {
        f"{folder}/.claude-plugin/plugin.json": json.dumps({"name": name, "version": VERSION}),
        # Where this is a file, Claude Code doesn't leave a megabyte of declarations for the mod's author.
        f"{folder}/.claude-plugin/types": "",
        f"{folder}/hooks/hooks.json": json.dumps({"modules": ["./mod.js"]}),
        f"{folder}/hooks/mod.js": source,
    }


def _their_settings(value: str, cwd: str) -> common.Settings:
    if value.lstrip().startswith("{"):
        return common.parse_settings(value, "--settings")
    return common.read_settings(Path(cwd, value))


def _our_settings(kind: Kind, request: LaunchRequest) -> common.Settings:
    hook = {"type": "command", "command": common.hook_command(request)}
    # We have no answer to a prompt's hook, so the model's request need not wait for it.
    options: common.Settings = {"prompt": {"async": True}, "blocked": {"timeout": _APPROVAL_SECONDS}}
    hooks = {name: [{"hooks": [hook | options.get(type, {})]}] for name, type in kind.events.items()}
    bodies = re.sub(r"[*?\[\]]", r"\\\g<0>", request.bodies_folder)
    allowed = [
        *(f"Bash({command} *)" for command in common.approved_commands(request)),
        *(f"mcp__{MCP_SERVER}__{tool}" for tool in request.preapproved_tools if request.mcp),
        f"Read(/{bodies}/**)",  # two slashes make the path absolute
    ]
    # The agent view moves a conversation into a daemon that all of a person's sessions share. There it would
    # act as whichever agent started that daemon, and end when that one is stopped.
    return {"hooks": hooks, "permissions": {"allow": allowed}, "disableAgentView": True}
