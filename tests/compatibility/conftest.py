import socket

import pytest

from tests.compatibility.release import Release
from tests.support.servers import RedisServer, Relay


@pytest.fixture(params=Release.all(), ids=repr)
def release(request):
    return request.param


@pytest.fixture
def redis(tmp_path):
    """It is not started yet. With an append-only file, it would pass over a dump."""
    yield (server := RedisServer(tmp_path, "--appendonly", "no"))
    server.stop()


@pytest.fixture
def relay(tmp_path, redis, release):
    """With the release's secret, and not started yet."""
    release.fill_relay(server := Relay(tmp_path, redis.url))
    yield server
    server.stop()


@pytest.fixture
def nowhere():
    """The URL of a relay that is away. Nothing else can take its port."""
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        yield f"ws://127.0.0.1:{deaf.getsockname()[1]}"
