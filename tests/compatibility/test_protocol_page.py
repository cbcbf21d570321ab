"""docs/internals/protocol.md has every frame, record, field and value that the code puts on the wire."""

import re
from pathlib import Path
from typing import get_args

import pytest
from msgspec import NODEFAULT
from msgspec.structs import fields

from host_agent.agents.card import Card
from host_agent.operations.arguments import Request
from shared import envelope, feed, keys, payloads, roster, sharing, status, tokens, wire

PAGE = (Path(__file__).parents[2] / "docs/internals/protocol.md").read_text()
QUOTED = set(re.findall(r"`([^`\n]+)`", PAGE))
ROWS = [
    [cell.strip() for cell in line.split("|")[1:]] for line in PAGE.splitlines() if line.startswith("| `")
]
NOT_SENT = (wire.Frame, wire.Unknown, roster.Member, roster.Invite)
# A record without a tag has no name on the wire. The page calls most after their class, and these by a word.
SHORT_NAMES = {
    wire.HostPresence: "seen",
    wire.SentEnvelope: "sent",
    feed.RecordAddress: "place",
    sharing.ShareClaim: "claim",
}
IN_ALL = {"ref", "v", "previous", "time"}  # said once, for all frames or all entries


def classes(*modules):
    for module in modules:
        for name, each in vars(module).items():
            if isinstance(each, type) and each.__module__ == module.__name__ and not name.startswith("_"):
                yield each


RECORDS = [
    each
    for each in (*classes(envelope, feed, keys, payloads, roster, sharing, tokens, wire), Request)
    if hasattr(each, "__struct_fields__") and each not in NOT_SENT
]


def describes(row, record):
    """Each field is in the row, with `=` if it has a default, and an array's are in order."""
    text, places = " | ".join(row[1:]), []
    for field in (field for field in fields(record) if field.encode_name not in IN_ALL):
        if not (found := re.search(rf"`{field.encode_name}`((?:\[.*?\]|[^`|])*)", text)):
            return False
        has_default = (field.default, field.default_factory) != (NODEFAULT, NODEFAULT)
        if record is not Request and ("=" in found[1]) != has_default:
            return False
        places.append(found.start())
    return not record.__struct_config__.array_like or places == sorted(places)


@pytest.mark.parametrize("record", RECORDS, ids=lambda record: record.__name__)
def test_each_record_has_a_row_with_its_fields(record):
    tag = SHORT_NAMES.get(record, record.__struct_config__.tag)
    name = tag if isinstance(tag, str) else re.sub(r"\B(?=[A-Z])", "_", record.__name__).lower()
    assert any(row[0] == f"`{name}`" and describes(row, record) for row in ROWS)


def test_each_value_purpose_and_field_of_a_card_is_named():
    values = {value for each in classes(wire, status) if issubclass(each, str) for value in each}
    purposes = {purpose.name.lower() for purpose in keys.Purpose}
    assert {*values, *purposes, *IN_ALL, *Card.__struct_fields__} - QUOTED == set()
    assert {*get_args(wire.Request), *get_args(wire.Response), *get_args(roster.Entry)} <= set(RECORDS)
