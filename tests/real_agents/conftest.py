import pytest

from tests.real_agents.world import open_world


@pytest.fixture
def world(kind, tmp_path):
    with open_world(kind, tmp_path) as world:
        yield world
