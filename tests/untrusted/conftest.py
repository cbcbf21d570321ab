import pytest

from tests.untrusted.world import World


@pytest.fixture
def world(tmp_path):
    with World(tmp_path) as world:
        yield world.open()


@pytest.fixture(scope="module")
def shared_world(tmp_path_factory):
    with World(tmp_path_factory.mktemp("world")) as world:
        yield world.open()
