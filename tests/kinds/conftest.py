import pytest

from host_agent.agents.terminal.launch import plan_launch
from host_agent.kind_support.launch import LaunchRequest
from host_agent.kinds.catalog import load_kinds
from tests.kinds.launches import NEW


@pytest.fixture
def plan(tmp_path):
    def plan(kind, env=None, **fields):
        request = LaunchRequest(
            longwire="/opt/my tools/longwire",
            folder="/agent",
            bodies_folder="/bodies",
            cwd=str(tmp_path),
            env={"HOME": str(tmp_path)} | (env or {}),
            new_session=NEW,
            preapproved_commands=("send",),
            preapproved_tools=("reply",),
            **fields,
        )
        return plan_launch(load_kinds({})[kind], request)

    return plan
