import pytest


@pytest.fixture
def bare(new_host):
    """A host that finds none of the agents which this machine may have."""
    return new_host("bare", env={"PATH": "/nonexistent"})
