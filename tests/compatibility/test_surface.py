"""The generated files say what the code does, and a change that would break a user's program is named."""

from typing import get_args

import pytest

from generators import files, promises
from host_agent.base import arguments, launch_arguments
from host_agent.kind_support import kind
from shared.status import AgentStatus, Status


def test_nothing_that_was_promised_is_broken():
    assert files.breaks() == []


@pytest.mark.parametrize("part", files.PARTS)
def test_no_generated_file_is_stale(part):
    stale = [path.name for path, text in files.PARTS[part]().items() if path.read_text() != text]
    assert not stale, f"Run `{files.COMMAND}`."


def test_the_choices_that_commands_spell_out_are_the_true_ones():
    assert tuple(AgentStatus) == arguments.AGENT_STATUSES
    assert tuple(Status) == arguments.MESSAGE_STATUSES
    assert get_args(kind.Mode) == launch_arguments.MODES


def faults_after(old, new):
    text = files.SURFACE.read_text()
    assert old in text
    return promises.broken(promises.read(text), promises.read(text.replace(old, new)))


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("command longwire cancel\n", "command longwire withdraw\n", "command longwire cancel is gone"),
        ("  --key: text", "  --id: text", "command longwire send: --key is gone"),
        ("--key: text | optional", "--key: text", "command longwire send: --key is now required"),
        ("tool send\n", "tool send\n  id: string\n", "tool send: id is new, and required"),
        ('--until: "blocked" | ', "--until: ", 'command longwire send: --until has lost "blocked"'),
        ("  usage: exit 64", "  usage: exit 2", "error codes: usage has lost exit 64"),
        ("  LONGWIRE_TEXT\n", "", "environment variables: LONGWIRE_TEXT is gone"),
        ("  digest: string\n", "", "longwire routine list: [].digest is gone"),
        ("  by_hand: boolean", "  by_hand: string", "longwire routine run: .proposed_by.by_hand was boolean"),
        ("  proposed_at: time", "  proposed_at: time | null", "longwire routine run: .proposed_at was time,"),
        (
            "  upcoming: array of time",
            "  upcoming: array of time | optional",
            "longwire routine run: .upcoming was",
        ),
        ("  longwire routine run:", "  longwire routine start:", "longwire routine run: . is gone"),
    ],
)
def test_a_break_is_named(old, new, fault):
    assert any(each.startswith(fault) for each in faults_after(old, new))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("command longwire send\n", "command longwire send\n  --quiet: flag | optional\n"),
        ("record PartyView\n", "record PartyView\n  colour: string\n"),
        ("  due_at: time | null", "  due_at: time"),
        ("PartyView", "Someone"),
    ],
)
def test_an_addition_or_a_records_new_name_is_no_break(old, new):
    assert faults_after(old, new) == []
