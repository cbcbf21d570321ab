"""What the host does for Codex, beyond its `kind.toml`."""

from host_agent.kind_support.adapter import Adapter
from host_agent.kinds.codex import transcript, wiring
from host_agent.kinds.codex.channel.channel import CodexChannel

ADAPTER = Adapter(
    wire=wiring.wire,
    wire_chat=wiring.wire_chat,
    transcript=transcript.READER,
    channel=CodexChannel,
    history_variables=("CODEX_HOME",),
    preapproves_commands=False,  # it is given only tools, and none of those takes a path
)
