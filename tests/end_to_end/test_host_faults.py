"""A host whose disk fills up, or whose clock is wrong."""

import resource
import sys
import time
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path

import psutil
import pytest

from host_agent.agents.environment import command_path, install_command
from host_agent.base.client import Client
from host_agent.base.home import Home
from tests.support.direct import ask
from tests.support.servers import is_alive, wait_until
from tests.support.team import Child

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="it limits another process")


@contextmanager
def full_disk(host):
    daemon = psutil.Process(host.json("status")["pid"])
    usual = daemon.rlimit(resource.RLIMIT_FSIZE)
    daemon.rlimit(resource.RLIMIT_FSIZE, (0, usual[1]))
    try:
        yield
    finally:
        daemon.rlimit(resource.RLIMIT_FSIZE, usual)


FILL_THE_DISK = """
import os, resource
from {module} import {owner} as Owner
step = Owner.{step}
def fill_first(*args, **more):
    if os.path.exists({trap!r}):
        os.unlink({trap!r})
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))
    return step(*args, **more)
Owner.{step} = fill_first
"""


@contextmanager
def disk_that_fills_at(host, method):
    """It is full from the first call of `method` within the block, until that has failed."""
    (module, owner, step), trap = f"host_agent.{method}".rsplit(".", 2), host.folder / "trap"
    host.restart_with(FILL_THE_DISK.format(module=module, owner=owner, step=step, trap=str(trap)))
    host.wait_for_relay("connected")
    daemon = psutil.Process(host.look("status")["pid"])
    usual = daemon.rlimit(resource.RLIMIT_FSIZE)
    trap.touch()
    try:
        yield
        wait_until(lambda: daemon.rlimit(resource.RLIMIT_FSIZE) != usual, "the disk to fill")
        host.look("status")  # its turn comes after that step's
    finally:
        daemon.rlimit(resource.RLIMIT_FSIZE, usual)


@needs_linux
def test_an_exit_on_a_full_disk_is_recorded_once_there_is_room(host):
    host.start("worker")
    agent = psutil.Process(host.json("explain", "worker")["pid"])
    holder = agent.parent()
    with full_disk(host):
        agent.kill()
        wait_until(lambda: not is_alive(holder), "the daemon to let go of the holder")
    host.agent("worker", status="exited")
    host.json("resume", "worker")


def test_a_start_writes_the_agents_command_only_if_it_differs(tmp_path):
    """So that a daemon which dies on a full disk can come back."""
    home = Home(str(tmp_path / "home"))
    home.create()
    install_command(home)
    command = Path(command_path(home))
    script, inode = command.read_bytes(), command.stat().st_ino
    install_command(home)
    assert command.stat().st_ino == inode
    command.write_text("older")
    install_command(home)
    assert command.read_bytes() == script


@needs_linux
def test_a_handover_on_a_full_disk_does_not_block_the_inbox(host):
    agent = host.start("worker")
    first = agent.json("notify", "first")
    with closing(Client(Home(str(host.home)))) as client:
        client.request("inbox", {}, token=None)
        answer = client.answer()
        with full_disk(host):
            client.acknowledge(answer)
    agent.json("notify", "second")
    host.wait_for(first, status="delivered")
    assert [message["body"] for message in host.json("inbox")] == ["second"]


@needs_linux
def test_a_backlog_that_meets_a_full_disk_arrives_once_there_is_room(laptop, gpu):
    """It is more than the intake holds, so the connection has stopped reading when the intake fails."""
    gpu.json("inbox", "--as", "reader")
    laptop.agent("reader")
    laptop.json("send", "reader@gpu", "first", "--until", "collected")
    daemon = psutil.Process(gpu.json("status")["pid"])
    with full_disk(gpu):
        daemon.suspend()
        try:
            sent = [ask(laptop, "send", target="reader@gpu", body=b"more") for _ in range(150)]
            laptop.wait_for(sent[-1], status="queued")
        finally:
            daemon.resume()
        gpu.wait_for_relay("disconnected")
        assert {each["name"]: each["state"] for each in gpu.look("hosts")}["laptop"] != "online"
    for message in sent:
        laptop.wait_for(message, status="collected")


@needs_linux
@pytest.mark.parametrize(
    ("side", "step"),
    [
        ("gpu", "features.jobs.store.WorkStore.set_result"),
        ("laptop", "features.jobs.parent_side.ParentSide._end"),
    ],
)
def test_a_job_that_ends_as_the_disk_fills_is_reported_once_there_is_room(laptop, gpu, side, step):
    with disk_that_fills_at({"laptop": laptop, "gpu": gpu}[side], step):
        lead = laptop.start("lead")
        Child(gpu, "far").delegate_from(lead, "--host", "gpu").finish()
    assert "done: far" in lead.wait_to_hear("Job")


@needs_linux
def test_a_child_is_stopped_with_its_parent_once_there_is_room(laptop, gpu):
    with disk_that_fills_at(gpu, "agents.lifecycle.Lifecycle.stop"):
        Child(gpu, "far").delegate_from(laptop.start("lead"), "--host", "gpu")
        laptop.json("stop", "lead")
    gpu.agent("far", status="exited")


@needs_linux
def test_a_revoked_hosts_messages_are_dropped_once_there_is_room(laptop, gpu):
    gpu.json("inbox", "--as", "reader")
    laptop.agent("reader")
    message = laptop.json("send", "reader@gpu", "hello", "--until", "collected")
    with disk_that_fills_at(gpu, "mail.withdrawals.Withdrawals.enforce_revocations"):
        laptop.json("revoke", "laptop", "--yes")
    gpu.wait_for(message, status="not_delivered", reason="host_revoked")


def test_a_clock_that_is_ahead_gives_no_message_a_longer_life(laptop, gpu):
    """Its successors would wait that long for it, if the relay let it expire."""

    def life_left(message):
        return datetime.fromisoformat(laptop.message(message)["expires_at"]).timestamp() - time.time()

    gpu.start("worker")
    laptop.restart_with_clock(0)
    laptop.wait_for_relay("connected")
    for ahead in (240, 5 * 3600):  # within what the relay allows, and far past it
        laptop.set_clock(ahead)
        message = laptop.json("send", "worker", "hello")
        laptop.set_clock(240)
        laptop.wait_for(message, status="delivered")
        assert life_left(message) < 24 * 3600 + 30
