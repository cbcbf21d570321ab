"""Gives an agent a hook and an MCP server of the person's own, in the files where people keep them."""

import json
import sys
from pathlib import Path

from host_agent.kinds.codex.wiring import hook_hash

_SERVER = Path(__file__).with_name("own_server.py")


def add_own_settings(kind, home: Path, mark: Path) -> list[Path]:
    """The hook makes `mark` at the end of a turn. Returns the files that only the person writes."""
    server = {"command": sys.executable, "args": ["-IS", str(_SERVER)]}
    return _WRITERS[kind](home, {"type": "command", "command": f"touch {mark}"}, server)


def _claude(home, hook, server):
    _extend(home / "claude-config/.claude.json", mcpServers={"mine": server})
    return [_extend(home / "claude-config/settings.json", hooks={"Stop": [{"hooks": [hook]}]})]


def _codex(home, hook, server):
    path, hook = home / ".codex/config.toml", hook | {"timeout": 30}
    lines = [
        "[mcp_servers.mine]",
        *(f"{key} = {json.dumps(value)}" for key, value in server.items()),
        "[[hooks.Stop]]\n[[hooks.Stop.hooks]]",
        *(f"{key} = {json.dumps(value)}" for key, value in hook.items()),
        f'[hooks.state."{path}:stop:0:0"]\ntrusted_hash = "{hook_hash("stop", hook)}"\n',
    ]
    path.write_text(path.read_text() + "\n".join(lines))
    return [path]


def _gemini(home, hook, server):
    hooks = {"AfterAgent": [{"hooks": [hook]}]}
    return [_extend(home / ".gemini/settings.json", hooks=hooks, mcpServers={"mine": server})]


def _opencode(home, hook, server):
    plugin = home / "own-plugin.js"
    plugin.write_text(
        'import { execSync } from "node:child_process"\n'
        "export const Mine = async () => ({ event: async ({ event }) => {\n"
        f'  if (event.type === "session.idle") execSync({json.dumps(hook["command"])})\n'
        "} })\n"
    )
    settings = {
        "$schema": "https://opencode.ai/config.json",  # which it would add by itself
        "plugin": [plugin.as_uri()],
        "mcp": {"mine": {"type": "local", "command": [server["command"], *server["args"]]}},
    }
    return [_extend(home / ".config/opencode/opencode.json", **settings)]


def _aider(home, hook, server):
    settings = {"notifications": True, "notifications-command": hook["command"]}
    return [_extend(home / ".aider.conf.yml", **settings)]


def _extend(path, **settings):
    path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | settings))
    return path


_WRITERS = {"claude": _claude, "codex": _codex, "gemini": _gemini, "opencode": _opencode, "aider": _aider}
