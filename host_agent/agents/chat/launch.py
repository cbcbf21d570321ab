"""Plans a chat agent's launch: its console's command line, and what that console is to ask of the agent."""

import json
import os
import secrets
import shutil
import sys
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from host_agent.chat.plan import PLAN, TRANSCRIPT, Plan
from host_agent.kinds.flags import take_flag
from host_agent.kinds.history import claude_home
from host_agent.kinds.kind import Chat, ChatMode, Kind
from host_agent.kinds.launch import no_command, option
from host_agent.kinds.request import MCP_SERVER, Launch, LaunchRequest
from host_agent.kinds.wiring import claude, codex, common, gemini, opencode
from host_agent.kinds.wiring.codex_profile import denying_profile, project_settings, their_settings
from host_agent.kinds.wiring.trust import claude_trusts, codex_trusts, project_folders
from shared.errors import LongwireError

_CODEX_CONFIG = "CODEX_CONFIG"
_CLAUDE_SETTINGS = (".claude/settings.json", ".claude/settings.local.json", ".mcp.json")


class _Wired(Struct, frozen=True):
    """Each agent matches our commands and tools with its own permission rules, as it does in a terminal."""

    launch: Launch
    plan: dict[str, Any] = {}  # what that changes in the plan


def chat_of(kind: Kind) -> Chat:
    if kind.chat is None or (kind.program and not kind.chat.command):
        raise LongwireError(
            "invalid_argument",
            f"The kind {kind.name} has no chat interface. Use --interface terminal, or if yours speaks ACP, "
            f"set `command` under [kinds.{kind.name}.chat] in config.toml.",
        )
    return kind.chat


def agent_command(kind: Kind, args: list[str]) -> list[str]:
    chat = chat_of(kind)
    if args and not chat.takes_arguments:
        raise LongwireError(
            "invalid_argument",
            f"With --interface chat, {kind.name} takes no arguments of its own. Leave out what follows --.",
        )
    if not (command := [*(word.replace("{program}", kind.program) for word in chat.command), *args]):
        raise no_command(kind)
    return command


def plan_chat(kind: Kind, request: LaunchRequest, socket: str, history: str | None) -> Launch:
    """`history` is the transcript of the conversation that is resumed or forked."""
    chat = chat_of(kind)
    env = kind.env | chat.env
    if chat.program_variable and chat.program_variable not in request.env:
        # The copy that an adapter brings may be another version than the one that the person has set up.
        program = shutil.which(kind.program, path=(request.env | env)["PATH"])
        env |= {chat.program_variable: program} if program else {}
    # An agent that was never prompted has saved nothing, and would refuse to resume it.
    has_history = bool(request.session and history and os.path.isfile(history) and os.path.getsize(history))
    request = replace(request, env=request.env | env, action=request.action if has_history else "new")
    command = agent_command(kind, request.args)
    if request.model and chat.model:
        flags = {chat.model[0], kind.arguments.short_flags.get(chat.model[0], chat.model[0])}
        command = [*take_flag(command, flags)[1], *option(chat.model, "model", request.model)]
    wired = _WIRINGS.get(kind.wiring or "", _as_it_is)(kind, request, Launch(argv=command, env=env))
    plan = Plan(
        kind=kind.name,
        argv=wired.launch.argv,
        folder=request.folder,
        socket=socket,
        action=request.action,
        session=request.session,
        mcp_command=request.longwire if request.mcp else None,
        model=None if chat.model else request.model,
        effort=request.effort,
        mode_name=request.mode,
        mode=_mode(kind, chat, request.mode),
        allowed_tools=[chat.tool_name.replace("{tool}", tool) for tool in request.preapproved_tools],
        limit_error=chat.limit_error,
        busy_error=chat.busy_error,
    )
    path = os.path.join(request.folder, PLAN)
    return replace(
        wired.launch,
        argv=[sys.executable, "-I", "-m", "host_agent.chat", path],
        files=wired.launch.files | {path: msgspec.json.encode(replace(plan, **wired.plan)).decode()},
        session=request.session if request.action == "resume" else None,
        transcript_path=os.path.join(request.folder, TRANSCRIPT),
    )


def _mode(kind: Kind, chat: Chat, mode: str | None) -> ChatMode:
    modes = {str(name): how for name, how in chat.modes.items()}
    if mode and mode not in modes:
        raise LongwireError(
            "invalid_argument",
            f"With --interface chat, {kind.name} has no {mode} mode (it has: {', '.join(modes) or 'none'}). "
            f"If yours does, set `modes` under [kinds.{kind.name}.chat] in config.toml.",
        )
    return modes[mode] if mode else ChatMode()


def _as_it_is(kind: Kind, request: LaunchRequest, launch: Launch) -> _Wired:
    return _Wired(launch)


def _claude(kind: Kind, request: LaunchRequest, launch: Launch) -> _Wired:
    if not claude_trusts(request.cwd, request.env):
        own = claude_home(request.env, request.cwd).resolve() / "settings.json"
        found = (folder / name for folder in project_folders(request.cwd) for name in _CLAUDE_SETTINGS)
        _refuse_untrusted(kind, [path for path in found if os.path.exists(path) and path != own])
    # With no events there are no hooks: the protocol says all that they would.
    wired = claude.wire(replace(kind, events={}), request, Launch(argv=[]))
    [settings], _ = take_flag(wired.argv, {"--settings"})
    options = {
        "settings": json.loads(wired.files[settings]),
        "plugins": [{"type": "local", "path": mod} for mod in take_flag(wired.argv, {"--plugin-dir"})[0]],
        # A suggestion costs a request to the model after every turn, and nobody would see it.
        "promptSuggestions": False,
    }
    return _Wired(replace(launch, files=wired.files), {"session_meta": {"claudeCode": {"options": options}}})


def _codex(kind: Kind, request: LaunchRequest, launch: Launch) -> _Wired:
    """A server that is named in the session would get neither our approvals nor our timeout."""
    cwd, env = request.cwd, request.env
    if not codex_trusts(cwd, their_settings([], cwd, env).get("projects")):
        _refuse_untrusted(kind, project_settings(cwd, env))
    plan: dict[str, Any] = {"mcp_command": None}
    if profile := denying_profile([], cwd, env):
        request, launch = codex.within_profile(profile, kind, request, launch)
        if request.mode == "full":  # its narrower modes keep the profile's denials
            plan["mode"] = ChatMode(id=f"permission-profile:{profile.name}", approvals="deny")
    theirs = common.parse_settings(env.get(_CODEX_CONFIG) or "{}", _CODEX_CONFIG)
    servers = theirs.get("mcp_servers")
    servers = (servers if isinstance(servers, dict) else {}) | {MCP_SERVER: codex.server(request)}
    config = json.dumps(theirs | {"mcp_servers": servers})
    return _Wired(replace(launch, env=launch.env | {_CODEX_CONFIG: config}), plan)


def _refuse_untrusted(kind: Kind, settings: list[Path]) -> None:
    """Its adapter trusts any folder unasked, and would run the hooks and servers that those settings name."""
    if settings:
        raise LongwireError(
            "not_allowed",
            f"{kind.program} has not been told to trust this folder, and as a chat agent it would obey "
            f"{settings[0]} unasked. Trust it once with `longwire run {kind.name}` there, or use "
            "--interface terminal.",
        )


def _gemini(kind: Kind, request: LaunchRequest, launch: Launch) -> _Wired:
    """It can't fork, so the wiring copies its history under a new id, which is then resumed."""
    copy = str(uuid.uuid4()) if request.action == "fork" else None
    wired = gemini.wire(kind, request, replace(launch, argv=launch.argv[1:], session=copy))
    wired = replace(wired, argv=[launch.argv[0], *wired.argv])
    return _Wired(wired, {"action": "resume", "session": copy} if copy else {})


def _opencode(kind: Kind, request: LaunchRequest, launch: Launch) -> _Wired:
    # It serves its whole API on a loopback port, where any user of this machine could approve its requests.
    locked = launch.env | {"OPENCODE_SERVER_PASSWORD": secrets.token_urlsafe(24)}
    return _Wired(opencode.wire(kind, request, replace(launch, env=locked)))


_WIRINGS: dict[str, Callable[[Kind, LaunchRequest, Launch], _Wired]] = {
    "claude": _claude,
    "codex": _codex,
    "gemini": _gemini,
    "opencode": _opencode,
}
