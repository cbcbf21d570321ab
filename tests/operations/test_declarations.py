"""Each declaration has one handler or runner, and its arguments arrive as their annotations say."""

from __future__ import annotations

from unittest.mock import Mock

import pytest
from msgspec import Struct

from host_agent.base import arg
from host_agent.base.spec import HOST, READING, AtTarget, Operation, as_sent
from host_agent.cli.table import commands
from host_agent.cli_support.runners import runner_of
from host_agent.features import catalog
from host_agent.operations.arguments import Request, parse_arguments
from host_agent.operations.binding import handle
from host_agent.operations.dispatcher import Dispatcher
from shared.errors import LongwireError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from host_agent.operations.results import ProcessView


class Window(Struct):
    rows: int


class Probe(Operation["ProcessView"], name="probe", does=READING, who=HOST):
    data: Window = arg.record()
    body: bytes = arg.body("BODY", "the text")
    words: list[str] = arg.texts("--word WORD", "some")
    watch: bool = arg.flag("--watch", "again and again", only_in=arg.COMMAND)


class Poke(AtTarget["None"], name="poke", does=READING):
    pass


def parsed(**args):
    return parse_arguments(Probe.declaration, Request(1, "probe", args), b"text")


def test_a_request_becomes_an_instance_of_its_declaration():
    args = parsed(data={"rows": 3}, newer=None)
    assert vars(args) == {"data": Window(3), "body": b"text", "words": [], "watch": False}
    assert as_sent(args) == ({"data": Window(3), "words": []}, b"text")


@pytest.mark.parametrize(
    ("args", "code"),
    [
        ({}, "usage"),
        ({"data": {"rows": "3"}}, "usage"),
        ({"data": {"rows": 3}, "watch": True}, "unsupported"),
    ],
)
def test_a_request_that_disagrees_with_its_declaration_is_refused(args, code):
    with pytest.raises(LongwireError) as refusal:
        parsed(**args)
    assert refusal.value.code == code


def test_the_daemon_does_not_start_unless_each_operation_has_one_handler_of_its_sort():
    dispatcher = Dispatcher(Mock(), Mock(), Mock())
    dispatcher.add(handle(Probe, Mock()))
    dispatcher.require_handlers([Probe.declaration])
    with pytest.raises(LookupError, match="handler for: poke"):
        dispatcher.require_handlers([Probe.declaration, Poke.declaration])
    with pytest.raises(LookupError, match="probe has two"):
        dispatcher.add(handle(Probe, Mock()))
    with pytest.raises(TypeError, match="handle_at_target"):
        dispatcher.add(handle(Poke, Mock()))


def test_each_command_has_a_runner_a_summary_and_a_name_of_its_own():
    names = [each.name for each in catalog.declarations()]
    assert len(names) == len(set(names))
    assert all(callable(runner_of(each)) and each.summary for each in commands().values())
