"""Gives an agent our hooks, MCP server and permissions for one launch, in its own program's way.

Each `wire` takes a launch whose `argv` holds only the person's arguments, and returns it with ours added.
"""

from collections.abc import Callable

from host_agent.kinds.kind import Kind
from host_agent.kinds.request import Launch, LaunchRequest
from host_agent.kinds.wiring import aider, claude, codex, gemini, opencode

WIRINGS: dict[str, Callable[[Kind, LaunchRequest, Launch], Launch]] = {
    "claude": claude.wire,
    "codex": codex.wire,
    "gemini": gemini.wire,
    "opencode": opencode.wire,
    "aider": aider.wire,
}
# Those that let our commands run unasked. Codex is given only tools, and none of those takes a path.
PREAPPROVING_COMMANDS = ("claude", "gemini", "opencode")
CHECKING_FILES = ("claude", "opencode")  # those with a plugin that can ask their own permission check
