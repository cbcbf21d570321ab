from contextlib import ExitStack

import pytest

from tests.support.hosts import Host
from tests.support.servers import Relay


@pytest.fixture
def new_host(tmp_path):
    with ExitStack() as hosts:

        def make(name, **options):
            host = Host(tmp_path, name, **options)
            hosts.callback(host.close)
            return host

        yield make


@pytest.fixture
def host(new_host):
    """One host with no relay."""
    return new_host("solo")


@pytest.fixture
def relay_args():
    return ()


@pytest.fixture
def served_relay(tmp_path, relay_args):
    with Relay(tmp_path / "relay", args=relay_args) as relay:
        yield relay


@pytest.fixture
def laptop(served_relay, new_host):
    return new_host("laptop").enroll(served_relay.invite())


@pytest.fixture
def gpu(laptop, new_host):
    """A second host of the laptop's account."""
    return new_host("gpu").enroll(laptop.invite())
