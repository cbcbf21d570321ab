from unittest.mock import AsyncMock

from host_agent.agents import lifecycle
from host_agent.agents.card import Card, Setup
from host_agent.agents.parts import AgentParts
from host_agent.agents.standing import Standing
from host_agent.base.home import Home
from host_agent.base.settings import SettingsFile
from host_agent.link.parts import LinkParts
from host_agent.store.database import Database
from host_agent.store.events import EventLog
from shared.names import new_id


async def test_a_fork_does_not_wait_for_whomever_its_source_waits_for(tmp_path, monkeypatch):
    home = Home(str(tmp_path))
    home.create()
    database = Database(home.database)
    crew = AgentParts(
        home,
        SettingsFile(home.settings),
        LinkParts(database, EventLog(database), home.keys, SettingsFile(home.settings)),
    )
    monkeypatch.setattr(crew.supervisor, "launch", AsyncMock())
    monkeypatch.setattr(lifecycle, "login_environment", AsyncMock(return_value={}))
    source = Card(
        id=new_id(),
        name="ada",
        kind="claude",
        interface="terminal",
        cwd="/",
        created_at=0,
        waits_for=new_id(),
    )
    crew.registry.add(source, Setup(token="", creator=""))
    standing = Standing(
        task="side",
        workspace="default",
        mode=None,
        ceiling="ask",
        parent=None,
        ancestors={},
        scope="task",
        steps=0,
    )
    fork = await crew.lifecycle.fork(source.id, "bob", {}, standing, creator="")
    assert (fork.kind, fork.task, fork.waits_for) == ("claude", "side", None)
    database.close()
