"""What users' scripts rely on stays, what is new is recorded, and the reference says what the code does."""

from contextlib import contextmanager
from copy import deepcopy
from typing import get_args
from unittest.mock import patch

import msgspec
import pytest

from host_agent.base import arguments, settings, spec
from host_agent.cli import main as host_main
from host_agent.cli.table import commands
from host_agent.kind_support import kind
from host_agent.operations import call
from relay import cli as relay_cli
from relay import metrics, routes
from shared.status import AgentStatus, Status
from tests.compatibility.surface import declared, promises, reference, shapes, sources
from tests.compatibility.surface.tour import take_tour

# One speaks MCP and the other an agent's own format, so `--json` changes nothing for them.
PRINT_NO_JSON = ("longwire mcp", "longwire hook")
SEND = commands()["send"][0]


@pytest.fixture
def frozen():
    return promises.read(promises.SNAPSHOT.read_text())


@pytest.fixture(scope="module")
def parts():
    """For each heading, the function that finds it."""
    return {heading: part for part in declared.PARTS for heading in part()}


def check(frozen, now):
    faults = promises.broken(frozen, now)
    assert not faults, "\n  ".join(["This breaks the public surface. Keep the old beside the new:", *faults])
    new = promises.added(frozen, now)
    assert not new, "\n  ".join([f"These are new. To promise them for good, run `{promises.EXTEND}`:", *new])


def printed_part(surface, wanted=True):
    return {name: each for name, each in surface.items() if name.startswith(promises.PRINTED) == wanted}


def test_what_is_declared_is_what_was_promised(frozen):
    check(printed_part(frozen, False), declared.whole())


@pytest.mark.timeout(360)  # some 200 commands, one after another
def test_every_command_prints_what_was_promised_and_a_change_would_show(frozen, tmp_path):
    samples = take_tour(tmp_path)
    check(printed_part(frozen), shapes.printed(samples))

    commands = [
        heading.removeprefix("command ") for heading in declared.command_lines() if "*" not in heading
    ]
    toured = [f"{sample.source} " for sample in samples]
    unseen = [name for name in commands if not any(source.startswith(f"{name} ") for source in toured)]
    assert set(unseen) == set(PRINT_NO_JSON), "Run each new command in tests/compatibility/surface/tour.py."

    def faults_after(source, change):
        changed = deepcopy(samples)
        for sample in (sample for sample in changed if sample.source == f"longwire {source}"):
            change(sample.value)
        now = shapes.printed(changed)
        return "\n".join([*promises.broken(printed_part(frozen), now), *promises.added(frozen, now)])

    assert faults_after("read", dict.clear) == "output longwire read: .text is gone"
    assert "record agent: .cwd is gone" in faults_after("stop", lambda agent: agent.pop("cwd"))
    assert "is now object, without .cwd" in faults_after("archive", lambda agent: agent.pop("cwd"))
    assert ".size was number, and is now number | string" in faults_after(
        "cancel", lambda it: it.update(size="1")
    )
    assert ".created_at was time, and is now string" in faults_after(
        "backup", lambda it: it.update(created_at="")
    )
    assert ".text was string, and is now null" in faults_after("read", lambda it: it.update(text=None))
    assert faults_after("read", lambda it: it.update(rows=1)) == "output longwire read: .rows: number"


def test_the_choices_that_commands_spell_out_are_the_true_ones():
    assert tuple(AgentStatus) == arguments.AGENT_STATUSES
    assert tuple(Status) == arguments.MESSAGE_STATUSES
    assert get_args(kind.Mode) == arguments.MODES


def test_the_reference_is_up_to_date(frozen):
    pages = reference.pages(frozen)
    stale = [path.name for path, text in pages.items() if not path.exists() or path.read_text() != text]
    assert not stale, f"Run `{promises.EXTEND}`."
    by_hand = {reference.FOLDER / name for name in ("limits.md", "values.md")}  # tests/docs checks these
    assert set(reference.FOLDER.iterdir()) == set(pages) | by_hand


def without_argument(name):
    return patch.object(SEND, "args", [arg for arg in SEND.args if arg.name != name])


def with_argument(name, **changes):
    return patch.multiple(next(arg for arg in SEND.args if arg.name == name), **changes)


def with_field(module, struct, name, *type_and_default):
    """With no type, without it."""
    old = msgspec.structs.fields(getattr(module, struct))
    fields = [(each.name, each.type, None) for each in old if each.name != name]
    fields += [(name, *type_and_default)] * bool(type_and_default)
    return patch.object(module, struct, msgspec.defstruct(struct, fields, kw_only=True))


def without_text(text):
    return patch.object(
        sources, "texts", return_value=[each.replace(text, "None") for each in sources.texts()]
    )


@contextmanager
def without_key(table, key):
    with patch.dict(table):
        del table[key]
        yield


BREAKS = {
    "command longwire cancel is gone": lambda: without_key(commands(), "cancel"),
    "command longwire-relay readmit is gone": lambda: without_key(relay_cli._COMMANDS, "readmit"),
    "command longwire send: --key is gone": lambda: without_argument("key"),
    'command longwire send: --until has lost "blocked"': lambda: with_argument("until", choices=("idle",)),
    "command longwire send: --timeout has lost duration": lambda: with_argument("timeout", type=spec.COUNT),
    "command longwire send: --key is now required": lambda: with_argument("key", required=True),
    "command longwire send: --id is new, and required": lambda: with_argument(
        "key", label="--id ID", required=True
    ),
    "tool send is gone": lambda: patch.object(SEND, "who", spec.PERSON),
    "tool send: key is gone": lambda: without_argument("key"),
    "table config: projects is gone": lambda: with_field(settings, "Settings", "projects"),
    "table config: notify_command has lost array": lambda: with_field(
        settings, "Settings", "notify_command", str, ""
    ),
    "table kind: turn_lag is gone": lambda: with_field(kind, "Kind", "turn_lag"),
    "error codes: disk_full is gone": lambda: without_text('"disk_full"'),
    "error codes: usage has lost exit 64": lambda: patch.object(host_main, "USAGE", 2),
    "endings of a wait: unconfirmed has lost exit 4": lambda: patch.object(call, "UNCONFIRMED", 3),
    "environment variables: LONGWIRE_TEXT is gone": lambda: without_text('"LONGWIRE_TEXT"'),
    "values of an event's type: news is gone": lambda: patch.object(declared, "EventType", None),
    "routes of the relay: GET /v1/connect is gone": lambda: patch.object(
        routes, "CONNECT_PATH", "/v2/connect"
    ),
    "metrics: longwire_relay_sessions is gone": lambda: patch.object(metrics, "sessions", None),
}


@pytest.mark.parametrize("fault", BREAKS)
def test_a_break_is_named(frozen, parts, fault):
    part = parts[fault.partition(":")[0].removesuffix(" is gone")]
    promised = {
        heading: frozen[heading] for heading in parts.keys() & frozen.keys() if parts[heading] is part
    }
    with BREAKS[fault]():
        assert any(each.startswith(fault) for each in promises.broken(promised, part()))


def test_an_addition_asks_for_the_snapshot_to_be_extended_which_drops_nothing(frozen):
    frozen = printed_part(frozen, False)
    with with_argument("key", label="--id ID"):
        renamed = declared.whole()
    with pytest.raises(AssertionError, match="--key is gone"):
        check(promises.extended(frozen, renamed), renamed)
    with patch.object(SEND, "args", [*SEND.args, spec.Arg("quiet", "--quiet", type=spec.FLAG)]):
        grown = declared.whole()
    with pytest.raises(AssertionError, match=r"(?s)These are new.*longwire send: --quiet: flag"):
        check(frozen, grown)
    check(promises.read(promises.write(promises.extended(frozen, grown))), grown)
