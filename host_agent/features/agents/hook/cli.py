"""What an agent's lifecycle hooks run. Whatever goes wrong, the agent must not notice."""

import os
import sys

from host_agent.base import lean_json
from host_agent.base.client import Client, NotRunning
from host_agent.base.home import Home
from host_agent.base.liveness import BRIEF
from host_agent.cli_support.parsing import Invocation
from host_agent.cli_support.runners import runs
from host_agent.features.agents.hook.commands import PassHookEvent
from shared.errors import LongwireError

_LONGEST_FIELD = 1 << 20


def run_hook(_: Invocation[PassHookEvent]) -> int:
    try:
        event = lean_json.loads(sys.stdin.buffer.read())
        if os.environ.get("LONGWIRE_AGENT_ID") and isinstance(event, dict):
            client = Client(Home(), BRIEF)
            client.begin(PassHookEvent(event=_wanted(event)))
            answer = client.answer()
            sys.stdout.write(answer["result"]["output"])
            sys.stdout.flush()
            client.acknowledge(answer)
    except (NotRunning, LongwireError, OSError, ValueError, RecursionError):
        pass
    return 0


def _wanted(event: dict[str, object]) -> dict[str, object]:
    """A tool's output can be huge and is none of our business, nor is its input until a person is asked."""
    wanted: dict[str, object] = {
        name: value[:_LONGEST_FIELD] for name, value in event.items() if isinstance(value, str)
    }
    asks = event.get("hook_event_name") == "PermissionRequest"
    for name in ("background_tasks", "tool_input") if asks else ("background_tasks",):
        if name in event and len(lean_json.dumps(event[name])) <= _LONGEST_FIELD:
            wanted[name] = event[name]
    # JavaScript may leave half an emoji, which is no text.
    mended: dict[str, object] = lean_json.loads(lean_json.dumps(wanted, ensure_ascii=False, errors="replace"))
    return mended


RUNNERS = (runs(PassHookEvent, run_hook),)
