"""Gemini CLI takes a policy file at launch, but neither hooks nor an MCP server."""

import json
import sys
from pathlib import Path
from string import Template

from msgspec.structs import replace

from host_agent.kinds.flags import take_flag
from host_agent.kinds.gemini_files import missing_headers
from host_agent.kinds.history import gemini_home
from host_agent.kinds.kind import Kind
from host_agent.kinds.request import MCP_SERVER, Launch, LaunchRequest
from host_agent.kinds.wiring import common
from host_agent.kinds.wiring.trust import gemini_trusts

_SYSTEM_SETTINGS = (
    "/Library/Application Support/GeminiCli/settings.json"
    if sys.platform == "darwin"
    else "/etc/gemini-cli/settings.json"
)


def wire(kind: Kind, request: LaunchRequest, launch: Launch) -> Launch:
    policy = f"{request.folder}/gemini-policy.toml"
    # Any --policy hides the person's own policies, unless they are named too.
    given, args = take_flag(launch.argv, {"--policy"})
    policies = [*(given or _their_policies(request)), policy]  # of two rules of one priority, the first wins
    # Not --include-directories for the long bodies: it opens a trust dialog at every start.
    ours = [f"--policy={path}" for path in policies]
    headers = missing_headers(request.env, request.cwd)
    # Its own --session-file would fork under an id that we could never learn.
    files = {policy: _policy(request)} | common.forked_history("gemini", request, launch.session, headers)
    return replace(launch, argv=[*ours, *args], files=files, additions=headers)


def _their_policies(request: LaunchRequest) -> list[str]:
    env, home = request.env, gemini_home(request.env, request.cwd)
    system = Path(env.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or _SYSTEM_SETTINGS)
    defaults = Path(env.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH") or system.with_name("system-defaults.json"))
    project = [Path(request.cwd, ".gemini/settings.json")] if gemini_trusts(request.cwd, env) else []
    files = [defaults, home / "settings.json", *project, system]
    named = [path for file in files for path in common.settings_in(file).get("policyPaths") or ()]
    return [Template(str(path)).safe_substitute(env) for path in named] or [str(home / "policies")]


def _policy(request: LaunchRequest) -> str:
    subjects = [
        *({"toolName": "run_shell_command", "commandPrefix": c} for c in common.approved_commands(request)),
        *({"toolName": f"mcp_{MCP_SERVER}_{tool}"} for tool in request.preapproved_tools),
    ]
    # At the lowest priority, so that the person's own rules win.
    rules = [subject | {"decision": "allow", "priority": 0} for subject in subjects]
    return "\n".join(
        "[[rule]]\n"
        + "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in rule.items())
        for rule in rules
    )
