import pytest

from host_agent.agents.card import EXTERNAL, Card, Setup
from shared.names import new_id


def add(agents, name, **fields):
    card = Card(id=new_id(), name=name, kind=EXTERNAL, interface=EXTERNAL, cwd="/", created_at=0, **fields)
    agents.registry.add(card, Setup(token="", creator=""))
    return card.id


@pytest.mark.parametrize("end", ["stop", "delete"])
async def test_the_next_daemon_stops_a_child_that_the_last_one_did_not_get_to(open_home, end):
    agents, _ = open_home()
    parent = add(agents, "parent")
    child, stranger = add(agents, "child", ancestors={parent: 0}), add(agents, "stranger")
    await getattr(agents.lifecycle, end)(parent)
    assert not agents.registry[child].stopped

    agents, follow_ups = open_home()
    follow_ups.start()
    await agents.stop_cascade.settled(parent)
    await follow_ups.close()
    assert (agents.registry[child].status, agents.registry[child].stops) == ("exited", 1)
    assert not agents.registry[stranger].stopped
