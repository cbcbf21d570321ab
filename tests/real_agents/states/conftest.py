import pytest

from tests.real_agents.states.stage import open_stage


@pytest.fixture
def stage(request, tmp_path):
    with open_stage(*request.param, tmp_path) as stage:
        yield stage
