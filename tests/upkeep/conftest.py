import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support.direct import ask
from tests.support.hosts import Host


@pytest.fixture(scope="session")
def lived_in(tmp_path_factory):
    """A stopped host with one agent, 300 unread notices and a backup. Tests work on copies."""
    host = Host(tmp_path_factory.mktemp("lived-in"), "solo")
    host.json("list")
    ask(host, "whoami", join_as="ide")
    for number in range(300):
        ask(host, "notify", body=f"notice {number}".encode(), join_as="ide")
    host.json("backup", host.folder / "backup")
    host.close()
    with closing(sqlite3.connect(host.home / "longwire.db")) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return host


@pytest.fixture
def used_host(lived_in, host):
    shutil.copytree(lived_in.home, host.home)
    return host
