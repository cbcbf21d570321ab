import logging
import tempfile

import pytest

from host_agent.agents.terminal.plain import unread_input
from tests.agents.terminal.rig import Agent


@pytest.fixture
async def agent(tmp_path, caplog):
    # pytest's own folders are too long for a socket's path.
    with tempfile.TemporaryDirectory(prefix="lw") as sockets:
        (tmp_path / "agent").mkdir()
        agent = Agent(tmp_path / "agent", f"{sockets}/holder")
        yield agent
        await agent.close()
    log = agent.folder / "holder.log"
    assert not log.exists() or log.read_text() == ""
    assert [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR] == []


@pytest.fixture
def input_stays(monkeypatch):
    """Stretch the moment before unread input is taken back."""
    monkeypatch.setattr(unread_input, "_UNREAD_PATIENCE", 600)
