import pytest

from tests.support.servers import Relay


@pytest.fixture
def relay(tmp_path, redis):
    with Relay(tmp_path, redis.url) as server:
        yield server


@pytest.fixture
def account(relay, new_host):
    return lambda name: new_host(name).enroll(relay.quick_invite())
