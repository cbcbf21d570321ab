"""Gemini CLI takes a policy file at launch, but neither hooks nor an MCP server."""

import json

from msgspec.structs import replace

from host_agent.kinds.flags import take_flag
from host_agent.kinds.gemini_files import missing_headers
from host_agent.kinds.history import gemini_home
from host_agent.kinds.kind import Kind
from host_agent.kinds.request import MCP_SERVER, Launch, LaunchRequest
from host_agent.kinds.wiring import common


def wire(kind: Kind, request: LaunchRequest, launch: Launch) -> Launch:
    policy = f"{request.folder}/gemini-policy.toml"
    # Any --policy hides the person's own policies, unless they are named too.
    given, _ = take_flag(launch.argv, {"--policy"})
    policies = [policy, *([] if given else _their_policies(request))]
    # Not --include-directories for the long bodies: it opens a trust dialog at every start.
    ours = [f"--policy={path}" for path in policies]
    headers = missing_headers(request.env, request.cwd)
    # Its own --session-file would fork under an id that we could never learn.
    files = {policy: _policy(request)} | common.forked_history("gemini", request, launch.session, headers)
    return replace(launch, argv=[*ours, *launch.argv], files=files, additions=headers)


def _their_policies(request: LaunchRequest) -> list[str]:
    home = gemini_home(request.env, request.cwd)
    settings = home / "settings.json"
    named = common.read_settings(settings).get("policyPaths") if settings.exists() else None
    return named or [str(home / "policies")]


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
