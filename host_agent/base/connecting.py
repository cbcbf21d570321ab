"""Reaching a current daemon. Most commands find one, so they don't import what starts or replaces it."""

from host_agent.base.client import Client, NotRunning
from host_agent.base.home import Home


def connect(home: Home) -> Client:
    """Connect, and start the daemon first if none runs, or only an older one."""
    if home.daemon_may_be_older():
        from host_agent.base.upgrade import replace_daemon

        replace_daemon(home)
    try:
        return Client(home)
    except NotRunning:
        from host_agent.base.autostart import start_and_connect

        return start_and_connect(home)
