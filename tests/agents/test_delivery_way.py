import pytest

from host_agent.agents.card import Setup
from host_agent.agents.delivery_way import NO_CHANNEL, way_of
from host_agent.kinds.catalog import load_kinds
from shared.codec import decode


@pytest.mark.parametrize(
    ("kind", "why"),
    [("generic", NO_CHANNEL), ("gemini", NO_CHANNEL), ("claude", "it was started without a channel")],
)
def test_an_agent_from_before_the_channels_lacks_one_only_if_its_kind_has_one(kind, why):
    stored = decode(b'{"token": "t", "creator": "c"}', Setup)
    assert way_of(load_kinds({})[kind], object(), stored) == ("typing", why)
