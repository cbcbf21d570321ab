"""Codex takes settings as `-c KEY=VALUE`, and runs a hook only if it is given that hook's hash."""

import hashlib
import json
import re
import sys
import tomllib
from typing import Any

from msgspec.structs import replace

from host_agent.base.agent_variables import IDENTITY_VARIABLES
from host_agent.kinds.flags import take_flag
from host_agent.kinds.kind import Kind
from host_agent.kinds.request import MCP_SERVER, Launch, LaunchRequest
from host_agent.kinds.wiring import common
from host_agent.kinds.wiring.codex_remote import NeedsLocal, divide

_RUNNER = "host_agent.agents.channels.codex.runner"
HOOK_SECONDS = 30
STARTUP_SECONDS = 60
TOOL_SECONDS = 3600  # a tool may wait for another agent's reply; its default is a minute


def wire(kind: Kind, request: LaunchRequest, launch: Launch) -> Launch:
    # A later -c replaces an earlier one with the same key, so the person's hooks go into ours.
    given, args = take_flag(launch.argv, {"-c", "--config"})
    hooks: common.Settings = {}
    overrides = []
    for override in given:
        if theirs := _parse(override).get("hooks"):
            hooks = common.merge(hooks, theirs)
        else:
            overrides.append(override)
    overrides.append(f"hooks={_toml(_with_our_hooks(hooks, kind, request))}")
    if request.mcp:
        overrides.append(f"mcp_servers.{MCP_SERVER}={_toml(server(request))}")
    launch = replace(launch, argv=[*(word for override in overrides for word in ("-c", override)), *args])
    return _with_channel(kind, request, launch, request.channel_socket) if request.channel_socket else launch


def _with_channel(kind: Kind, request: LaunchRequest, launch: Launch, socket: str) -> Launch:
    chosen = next((words for mode, words in kind.arguments.modes.items() if mode == request.mode), ())
    try:
        divide(
            [*chosen, *launch.argv], request.cwd, request.env
        )  # as the runner will, to give the reason now
    except NeedsLocal as reason:
        return replace(launch, no_channel=str(reason))
    return replace(launch, runner=[sys.executable, "-I", "-m", _RUNNER, socket, request.folder])


def _with_our_hooks(hooks: common.Settings, kind: Kind, request: LaunchRequest) -> common.Settings:
    handler = {"type": "command", "command": common.hook_command(request), "timeout": HOOK_SECONDS}
    for event in kind.events:
        label = re.sub(r"(?<!^)(?=[A-Z])", "_", event).lower()
        place = f"/<session-flags>/config.toml:{label}:{len(hooks.get(event, []))}:0"
        trust = {place: {"trusted_hash": hook_hash(label, handler)}}
        hooks = common.merge(hooks, {event: [{"hooks": [handler]}], "state": trust})
    return hooks


def hook_hash(label: str, handler: common.Settings) -> str:
    identity = {"event_name": label, "hooks": [handler | {"async": False}]}
    canonical = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(canonical.encode()).hexdigest()}"


def server(request: LaunchRequest) -> common.Settings:
    return {
        "command": request.longwire,
        "args": ["mcp"],
        "env_vars": list(IDENTITY_VARIABLES),
        # Otherwise its first turns may go without the tools, and it has no other way to reply.
        "required": True,
        "startup_timeout_sec": STARTUP_SECONDS,
        "tool_timeout_sec": TOOL_SECONDS,
        "tools": {tool: {"approval_mode": "approve"} for tool in request.preapproved_tools},
    }


def _parse(override: str) -> common.Settings:
    try:
        return tomllib.loads(override)
    except tomllib.TOMLDecodeError:  # Codex takes such a value as a string
        return {}


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)
