import pytest

from tests.untrusted.world import World, meddled_relay


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    with meddled_relay(tmp_path_factory.mktemp("servers")) as servers:
        yield servers


@pytest.fixture
def world(servers, tmp_path):
    with World(tmp_path, *servers) as world:
        yield world


@pytest.fixture(scope="module")
def shared_world(servers, tmp_path_factory):
    with World(tmp_path_factory.mktemp("world"), *servers) as world:
        yield world
