"""What happens after what is said in the wiring files, so that a reader finds all of it there."""

import ast
import re
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2] / "host_agent"
WIRING = ("wiring.py", "parts.py", "core.py", "daemon/daemon.py")
QUEUE = "store/follow_ups.py"  # it subscribes for the wiring that calls its `after`
SUBSCRIBING = re.compile(
    r"(events\.(listen|intercept)|follow_ups\.(handle|handle_async|after)|link\.(on_connect|keep|handle))$"
)


def subscriptions(source):
    calls = (ast.unparse(node.func) for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call))
    return list(filter(SUBSCRIBING.search, calls))


def test_only_wiring_subscribes():
    parts = [path for path in SOURCE.rglob("*.py") if not any(map(path.match, (*WIRING, QUEUE)))]
    assert len(parts) > 100
    assert {str(path): found for path in parts if (found := subscriptions(path.read_text()))} == {}


@pytest.mark.parametrize(
    "line",
    ["events.listen(News, print)", "self._follow_ups.after(News, X, f)", "network.link.on_connect(print)"],
)
def test_a_subscription_is_found(line):
    assert subscriptions(f"def __init__(self):\n    {line}")
