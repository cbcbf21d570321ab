"""A daemon whose home goes away under it."""

import errno
import os
import shutil
import sys
from contextlib import closing

import psutil
import pytest

from host_agent.base.home import Home
from host_agent.daemon.home_watch import HomeState, HomeWatch
from tests.support.servers import is_alive, wait_until


def daemon_and_agent(host):
    host.json("start", "lead", "--kind", "generic", "--", "cat")
    return psutil.Process(host.look("status")["pid"]), psutil.Process(
        host.look("explain", target="lead")["pid"]
    )


def test_it_stops_its_agents_and_exits(host):
    processes = daemon_and_agent(host)
    holder = processes[1].parent()
    shutil.rmtree(host.home)
    wait_until(lambda: not any(map(is_alive, (*processes, holder))), "all to go")
    assert not host.home.exists()


def test_it_leaves_alone_the_home_that_is_made_in_its_place(host):
    daemon, agent = daemon_and_agent(host)
    daemon.suspend()
    try:
        shutil.rmtree(host.home)
        shutil.rmtree(Home(str(host.home)).sockets, ignore_errors=True)
        successor, newcomer = daemon_and_agent(host)
    finally:
        daemon.resume()
    wait_until(lambda: not is_alive(daemon) and not is_alive(agent), "both to go")
    assert host.json("status")["pid"] == successor.pid and is_alive(newcomer)
    assert not (host.home / "damage-found").exists()


def test_a_write_during_the_deletion_does_not_bring_the_home_back(host):
    processes = daemon_and_agent(host)
    (host.home / "longwire.db").unlink()
    host.run("rename", "lead", "other")
    shutil.rmtree(host.home)
    wait_until(lambda: not any(map(is_alive, processes)), "both to go")
    assert not host.home.exists()


def test_a_home_that_is_moved_keeps_its_agents(host):
    daemon, agent = daemon_and_agent(host)
    host.home.rename(elsewhere := host.folder / "elsewhere")
    wait_until(lambda: not is_alive(daemon), "the daemon to go")
    elsewhere.rename(host.home)
    assert is_alive(agent) and host.json("list")[0]["status"] != "exited"


@pytest.mark.parametrize("number", [errno.ESTALE, errno.EIO, errno.EACCES, errno.ENOTCONN])
def test_neither_a_failing_disk_nor_a_deleted_lock_is_a_deleted_home(host, monkeypatch, number):
    host.json("up")
    host.stop_daemon()

    def fail(*_, **__):
        raise OSError(number, os.strerror(number))

    with closing(HomeWatch(Home(str(host.home)))) as watch:
        (host.home / "daemon.lock").unlink()
        assert watch.look() is HomeState.IN_PLACE
        with monkeypatch.context() as patch:
            patch.setattr(os, "stat", fail)
            fate = watch.look()
        assert fate is HomeState.UNKNOWN


@pytest.mark.parametrize(("gone", "fate"), [(".", HomeState.DELETED), ("..", HomeState.UNKNOWN)])
def test_a_stale_handle_is_a_deletion_only_while_the_folder_above_is_there(tmp_path, monkeypatch, gone, fate):
    (home := Home(str(tmp_path / "export/home"))).create()
    for path in (home.lock, home.database, f"{home.bin}/longwire"):
        open(path, "w").close()

    def as_over_nfs(path, *, dir_fd=None, usual=os.stat):
        if dir_fd is not None:
            raise OSError(errno.ESTALE, "Stale file handle")
        return usual(path)

    with closing(HomeWatch(home)) as watch:
        shutil.rmtree(os.path.normpath(home.path(gone)))
        shutil.rmtree(home.sockets, ignore_errors=True)
        with monkeypatch.context() as patch:
            patch.setattr(os, "stat", as_over_nfs)
            found = watch.look()
    assert found is fate


def test_what_an_agent_has_detached_outlives_the_home(host):
    noted = host.work / "pid"
    code = (
        f"import os, time; os.setsid(); print(os.getpid(), file=open({str(noted)!r}, 'w')); time.sleep(120)"
    )
    script = '("$0" -c "$1" </dev/null >/dev/null 2>&1 &); cat'
    host.json("start", "lead", "--kind", "generic", "--", "sh", "-c", script, sys.executable, code)
    training = psutil.Process(int(wait_until(lambda: noted.exists() and noted.read_text(), "the training")))
    try:
        pids = host.look("status")["pid"], host.look("explain", target="lead")["pid"]
        processes = list(map(psutil.Process, pids))
        shutil.rmtree(host.home)
        wait_until(lambda: not any(map(is_alive, processes)), "the daemon and the agent to go")
        assert is_alive(training)
    finally:
        training.kill()
