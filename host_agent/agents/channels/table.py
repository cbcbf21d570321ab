"""The channel that goes with each wiring."""

from collections.abc import Callable

from host_agent.agents.channels.channel import Channel
from host_agent.agents.channels.claude import ClaudeChannel
from host_agent.agents.channels.codex.channel import CodexChannel
from host_agent.agents.channels.plugin import PluginChannel

CHANNELS: dict[str, Callable[[str, Callable[[], None]], Channel]] = {
    "claude": ClaudeChannel,
    "codex": CodexChannel,
    "opencode": PluginChannel,
}
