"""Frames: their bytes, what a newer peer may add, and that bad ones raise only `Malformed`."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shared import limits, wire
from shared.codec import Malformed, pack

ID = "a" * 32
QUERY = pack(wire.Query(ref=7, envelopes=[wire.SentEnvelope(ID, ID, 5)]), b"blob")


def test_a_frame_is_a_length_and_json_and_a_blob():
    assert (
        pack(wire.Submit(ref=1, tracked=True), b"blob")
        == b'\0\0\0\x25{"t":"submit","tracked":true,"ref":1}blob'
    )
    assert wire.read_request(QUERY) == (wire.Query(ref=7, envelopes=[wire.SentEnvelope(ID, ID, 5)]), b"blob")


def test_a_newer_peer_may_add_fields_and_frames():
    assert wire.read_request(pack({"t": "sync", "ref": 1, "deep": True}))[0] == wire.Sync(ref=1)
    assert wire.read_response(pack({"t": "weather", "ref": 2}))[0] == wire.Unknown(ref=2)


@pytest.mark.parametrize(
    "frame",
    [
        {"t": "welcome", "epoch": "", "tick": 0, "admission": ""},
        {"t": "sync", "ref": -1},
        {"t": "claim", "sender": ID + "\n", "id": ID, "token": ID},
        {"t": "follow", "feed": "a}{b"},
        {"t": "query", "envelopes": [[ID, ID, 0]] * (limits.MAX_BATCH + 1)},
        {"t": "publish", "feed": "a", "records": [["k", bytes(limits.MAX_RECORD + 1)]]},
    ],
    ids=lambda frame: frame["t"],
)
def test_a_request_out_of_bounds_is_malformed(frame):
    with pytest.raises(Malformed):
        wire.read_request(pack(frame))


@settings(max_examples=300)
@given(st.integers(0, len(QUERY)), st.binary(max_size=4), st.integers(0, 4))
def test_damage_raises_nothing_but_malformed(at, inserted, removed):
    with suppress(Malformed):
        wire.read_request(QUERY[:at] + inserted + QUERY[at + removed :])


def test_every_frame_states_a_tag_of_its_own():
    """Without one, msgspec would put the class's name on the wire, capitals and all."""
    tags = [wire.tag_of(frame) for frame in wire.Frame.__subclasses__()]
    assert all(tag.islower() for tag in tags) and len(set(tags)) == len(tags)
