"""Disks that are full or nearly so."""

import resource
from contextlib import contextmanager

import psutil
import pytest

from tests.support.servers import wait_until

_FILL_AFTER = """
import resource
from host_agent.store.database import Database
announce, pending = Database._announce, [True]
def fill_first(database):
    if pending and database.value({query!r}):
        pending.clear()
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))
    announce(database)
Database._announce = fill_first
"""


@contextmanager
def no_file_beyond(size):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


@contextmanager
def crash_on_a_disk_that_fills_after(host, query):
    """The disk is full from the commit that gives `query` a row. After the block, the daemon is killed."""
    if not hasattr(psutil.Process, "rlimit"):
        pytest.skip("it reads another process's limits")
    host.restart_with(_FILL_AFTER.format(query=query))
    daemon = psutil.Process(host.look("status")["pid"])
    yield
    wait_until(lambda: daemon.rlimit(resource.RLIMIT_FSIZE)[0] == 0, "the disk to fill")
    host.kill_daemon()
    host.json("up")
