"""Hosts here have only a scratch folder on PATH, so they meet none of this machine's agents or services."""

import pytest

from tests.support.programs import Programs


@pytest.fixture
def programs(tmp_path):
    return Programs(tmp_path / "bin")


@pytest.fixture
def bare_host(new_host, programs):
    return lambda name="solo", **env: new_host(name, env={"PATH": str(programs.folder)} | env)
