from contextlib import ExitStack, closing

import pytest

from host_agent.agents.parts import wire_agents
from host_agent.base.background import BackgroundTasks
from host_agent.base.home import Home
from host_agent.base.lifetime import Lifetime
from host_agent.base.settings import SettingsFile
from host_agent.link.parts import wire_link
from host_agent.store.database import Database
from host_agent.store.events import EventLog


@pytest.fixture
def open_home(tmp_path):
    """Each call wires the parts anew on the same home, as the next daemon would."""
    home = Home(str(tmp_path))
    home.create()
    with ExitStack() as stack:

        def open_home():
            stack.close()
            database, settings = (
                stack.enter_context(closing(Database(home.database))),
                SettingsFile(home.settings),
            )
            network = wire_link(database, EventLog(database), home.keys, settings)
            return wire_agents(home, settings, network, Lifetime(BackgroundTasks()), ()), network.follow_ups

        yield open_home
