"""What an agent's lifecycle hooks run. Whatever goes wrong, the agent must not notice."""

import os
import sys

from host_agent.base import lean_json
from host_agent.base.client import Client, NotRunning
from host_agent.base.home import Home
from host_agent.cli.parsing import Invocation
from shared.errors import LongwireError

_LONGEST_FIELD = 1 << 20


def run_hook(_: Invocation) -> int:
    try:
        event = lean_json.loads(sys.stdin.buffer.read())
        if os.environ.get("LONGWIRE_AGENT_ID") and isinstance(event, dict):
            client = Client(Home())
            client.request("hook", {"event": _text_fields(event)})
            answer = client.answer()
            sys.stdout.write(answer["result"]["output"])
            sys.stdout.flush()
            client.acknowledge(answer)
    except (NotRunning, LongwireError, OSError, ValueError, RecursionError):
        pass
    return 0


def _text_fields(event: dict[str, object]) -> dict[str, str]:
    """A tool's input and output can be huge, and are none of our business."""
    texts = {name: value[:_LONGEST_FIELD] for name, value in event.items() if isinstance(value, str)}
    return {name: text.encode(errors="replace").decode() for name, text in texts.items()}
