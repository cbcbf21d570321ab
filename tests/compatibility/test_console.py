"""A chat agent's console outlives an upgrade, so the daemon must go on speaking as the first release did."""

import json

import msgspec
import pytest

from host_agent.chat import control
from tests.compatibility.release import lacks

TO_THE_CONSOLE = [
    {"type": "Submit", "submission": "s", "text": "t", "now": True},
    {"type": "Recover", "submission": "s"},
    {"type": "Decide", "digest": "d", "approve": True},
    {"type": "Answer", "digest": "d", "text": "t"},
    {"type": "Interrupt"},
]
FROM_THE_CONSOLE = [
    {"type": "Snapshot", "status": "blocked", "dialog": {"digest": "d", "type": "form", "text": "t"}}
    | {"needs_login": True, "steerable": True, "session": "s", "written": 9, "version": 1},
    {"type": "Reply", "number": 1, "verdict": "not_taken", "refusal": "r"},
]


@pytest.mark.parametrize(
    ("line", "shape"),
    [({"number": 1, "command": command}, control.ControlRequest) for command in TO_THE_CONSOLE]
    + [(line, control.Snapshot | control.ControlReply) for line in FROM_THE_CONSOLE],
)
def test_each_line_is_read_and_written_whole(line, shape):
    assert list(lacks(line, json.loads(control.line(msgspec.convert(line, shape))))) == []
