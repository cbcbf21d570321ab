"""A home that was put back from a snapshot, or that runs twice."""

import shutil
import signal
from contextlib import contextmanager

import psutil
import pytest
from msgspec.structs import replace

from host_agent.base.clock import now
from shared import limits, wire
from tests.support.servers import wait_until
from tests.untrusted.world import wait_to_connect


@contextmanager
def frozen(host):
    daemon = psutil.Process(host.status["pid"])
    daemon.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        daemon.send_signal(signal.SIGCONT)


def copy_disk(home, folder):
    """Pids and sockets mean nothing after a boot."""
    shutil.copytree(home, folder, ignore=shutil.ignore_patterns("run", "process", "*-shm"))
    return folder


def snapshot(host):
    with frozen(host):
        return copy_disk(host.home, host.folder / "snapshot")


def boot_from(host, disk):
    host.json("down", "--agents")
    shutil.rmtree(host.home)
    shutil.copytree(disk, host.home)
    host.json("up")


def clone_of(world, host):
    clone = world.host("clone")
    shutil.move(snapshot(host), clone.home)
    return clone


def settled_status(host, message):
    """It may meet the daemon as that starts again."""
    return host.wait_for(message, status="unconfirmed")


def wait_to_stand_down(host):
    def has():
        problem = host.look("status")["problem"]
        return problem if problem and "takeover" in problem["message"] else None

    return wait_until(has, f"{host.name} to stand down")


def hear_alerts(host):
    alerts = host.folder / "alerts"
    alerts.touch()
    host.write_settings(f"notify_command = 'echo $LONGWIRE_EVENT >> {alerts}'")
    return lambda: alerts.read_text().split()


@pytest.fixture
def waiting(world):
    """A busy agent, for which a message from another host and one from its own wait."""
    laptop, gpu = world.account("laptop", "gpu")
    worker = gpu.start("worker").report("working")
    laptop.agent("worker")
    far = laptop.send("worker", "from afar", until="collected")
    near = gpu.send("worker", "from nearby")
    sent_by = now()
    wait_until(lambda: now() > sent_by + limits.FRESH_MAIL, "them to count as having waited")
    return laptop, gpu, worker, far, near


def test_a_home_that_is_put_back_types_nothing_again_and_goes_on(waiting):
    laptop, gpu, worker, far, near = waiting
    alerts = hear_alerts(gpu)
    routine = gpu.json("routine", "propose", "nightly", "--cron", "0 3 * * *", "--zone", "UTC", "--", "true")
    gpu.json("routine", "approve", "nightly", "--digest", routine["digest"])
    unsent = gpu.send("worker", "taken back")
    disk = snapshot(gpu)
    gpu.ask("cancel", id=unsent["id"])
    worker.report("idle")
    laptop.wait_for(far, status="delivered"), gpu.wait_for(near, status="delivered")

    boot_from(gpu, disk)
    gpu.json("resume", "worker")
    assert [gpu.message(each)["status"] for each in (far, near, unsent)] == ["unconfirmed"] * 3
    wait_until(lambda: "went_back" in alerts(), "the alert")
    assert {"went_back", "routine_paused"} <= set(gpu.news)
    laptop.wait_for(laptop.send("worker", "afterwards"), status="delivered")
    worker.wait_to_hear("afterwards")
    assert [worker.heard.count(text) for text in ("from afar", "from nearby", "taken back")] == [1, 1, 0]
    assert laptop.message(far)["status"] == "delivered"


def test_a_daemon_that_goes_on_from_an_old_moment_asks_before_it_types(world, waiting):
    """The clone stands for what the machine did after its snapshot. The old connection still looks alive."""
    laptop, gpu, worker, far, near = waiting
    future = world.host("future")
    with frozen(gpu):
        copy_disk(gpu.home, future.home)
        world.between.cut_upstream(gpu.id)
        future.json("resume", "worker")
        laptop.wait_for(far, status="delivered"), future.wait_for(near, status="delivered")
        future.json("down", "--agents")
    assert gpu.status["relay"] == "connected"
    worker.report("idle")
    assert settled_status(gpu, near) and settled_status(gpu, far)
    wait_until(lambda: "went_back" in [each["code"] for each in gpu.look("status")["news"]], "the news")
    laptop.wait_for(laptop.send("worker", "afterwards"), status="delivered")
    worker.wait_to_hear("afterwards")
    assert [worker.heard.count(text) for text in ("from afar", "from nearby")] == [1, 1]


def test_a_clone_stands_down_and_can_take_over_or_become_a_host_of_its_own(world, waiting):
    laptop, gpu, worker, far, near = waiting
    clone = clone_of(world, gpu)
    alerts = hear_alerts(clone)
    clone.json("up")
    assert wait_to_stand_down(clone)["code"] == "superseded"
    wait_until(lambda: "superseded" in alerts(), "the alert")
    assert b"takeover" in clone.run("doctor").stdout
    assert "cloned" in gpu.news and not gpu.count("superseded"), "the original never lost its connection"
    clone.json("resume", "worker")
    clone.wait_for(clone.send("worker", "still works alone"), status="delivered")
    worker.report("idle")
    laptop.wait_for(far, status="delivered"), gpu.wait_for(near, status="delivered")
    assert [worker.heard.count(text) for text in ("from afar", "from nearby")] == [1, 1]

    gpu.json("down")
    clone.restart()
    assert wait_to_stand_down(clone), "it doesn't take the place of a host that is only away"
    gpu.json("up")
    assert gpu.refusal("host", "takeover", "--yes")["code"] == "not_allowed"
    clone.json("host", "takeover", "--yes")
    wait_to_stand_down(gpu)
    wait_until(lambda: clone.look("status")["relay"] == "connected", "the clone to connect")
    message = laptop.send("worker", "to the clone")
    laptop.wait_for(message, status="delivered"), clone.wait_for(message, status="delivered")

    gpu.json("enroll", laptop.invite(), "--name", "second", "--yes")
    assert laptop.members == ["gpu", "laptop", "second"] and clone.status["relay"] == "connected"


def test_a_copy_with_no_relay_in_reach_holds_what_it_inherited_and_works_on(world, waiting):
    laptop, gpu, worker, far, near = waiting
    disk = snapshot(gpu)
    worker.report("idle")
    laptop.wait_for(far, status="delivered"), gpu.wait_for(near, status="delivered")
    world.unplug(gpu)
    boot_from(gpu, disk)
    gpu.restart()
    gpu.json("resume", "worker")
    gpu.wait_for(far, status="collected", waiting_for="relay")
    gpu.wait_for(gpu.send("worker", "a new one"), status="delivered")
    assert [gpu.message(each)["status"] for each in (far, near)] == ["collected", "unconfirmed"]
    del world.between.requests[gpu.id]
    settled_status(gpu, far)
    assert [worker.heard.count(text) for text in ("from afar", "from nearby")] == [1, 1]


def test_a_clock_that_was_set_is_not_taken_for_a_boot(world, waiting):
    _, gpu, worker, far, near = waiting
    world.unplug(gpu)
    gpu.restart_with("import psutil; boot = psutil.boot_time(); psutil.boot_time = lambda: boot + 60")
    worker.report("idle")
    gpu.wait_for(far, status="delivered"), gpu.wait_for(near, status="delivered")


def test_after_a_boot_with_no_relay_a_restart_holds_only_what_waited_before_the_boot(world, waiting):
    _, gpu, worker, far, _ = waiting
    booted = "from host_agent.base import boot; boot.boot_id = lambda: 'another'"
    world.unplug(gpu)
    gpu.restart_with(booted)
    since = gpu.send("worker", "since the boot")
    gpu.restart_with(booted)
    worker.report("idle")
    gpu.wait_for(since, status="delivered")
    gpu.wait_for(far, status="collected", waiting_for="relay")


def test_a_home_that_only_moved_is_the_same_host_and_types_what_waited(waiting):
    laptop, gpu, _, far, near = waiting
    agent = psutil.Process(gpu.ask("explain", target="worker")["pid"])
    gpu.json("down")
    disk = copy_disk(gpu.home, gpu.folder / "moved")
    agent.parent().kill()
    shutil.rmtree(gpu.home)
    shutil.copytree(disk, gpu.home)
    gpu.json("resume", "worker")
    laptop.wait_for(far, status="delivered"), gpu.wait_for(near, status="delivered")
    assert "went_back" not in gpu.news


def test_no_crash_loss_or_lie_looks_like_a_snapshot(world, waiting):
    laptop, gpu, worker, far, near = waiting
    world.back_up()

    def stamps():
        frames = (wire.read_request(data)[0] for data in world.between.seen if b'"t":"stamp"' in data[:20])
        return [frame.mark for frame in frames]

    def crash_at(rules, shape):
        """The frame never arrives, and the daemon dies without knowing."""
        lost = []
        rules[gpu.id] = lambda frame, blob: (
            lost.append(frame) or [] if isinstance(frame, shape) else [(frame, blob)]
        )
        gpu.restart()
        wait_until(lambda: lost, "the frame")
        gpu.kill_daemon()
        world.be_honest()
        gpu.json("up")
        wait_to_connect(gpu)

    crash_at(world.between.requests, wire.Stamp)
    crash_at(world.between.rules, wire.Ok)
    world.roll_back()
    world.reconnect(gpu)

    latest = stamps()[-1]
    for mark in (stamps()[0], replace(latest, count=latest.count + 10**6)):
        lies = []

        def lie(frame, blob, mark=mark, lies=lies):
            if not isinstance(frame, wire.Welcome) or lies:
                return [(frame, blob)]
            lies.append(wire.Refusal("superseded", "A copy.", mark=mark, ref=frame.ref))
            return [(lies[0], b"")]

        world.between.rules[gpu.id] = lie
        world.reconnect(gpu)
        assert lies

    worker.report("idle")
    laptop.wait_for(far, status="delivered"), gpu.wait_for(near, status="delivered")
    assert "went_back" not in gpu.news


@pytest.mark.parametrize("relay", ["out of reach", "too old for stamps"])
def test_what_waited_is_typed_after_a_restart_with_a_relay_that_is(world, waiting, relay):
    _, gpu, worker, far, near = waiting

    def as_of_old(frame, blob):
        assert not isinstance(frame, wire.Stamp)
        if isinstance(frame, wire.Login):
            frame = replace(frame, marks=None, yields=False)
        return [(replace(frame, keeps_marks=False) if isinstance(frame, wire.Welcome) else frame, blob)]

    if relay == "out of reach":
        world.unplug(gpu)
    else:
        gpu.json("down")
        world.between.requests[gpu.id] = world.between.rules[gpu.id] = as_of_old
    gpu.restart()
    worker.report("idle")
    gpu.wait_for(far, status="delivered"), gpu.wait_for(near, status="delivered")


def test_a_clone_that_leaves_takes_nothing_from_its_original(world):
    laptop, gpu = world.account("laptop", "gpu")
    clone = clone_of(world, gpu)
    clone.json("up")
    wait_to_stand_down(clone)
    assert b"The other stays" in clone.run("host", "leave", "--yes").stderr
    assert [each.status["relay"] for each in (clone, gpu)] == ["revoked", "connected"]
    assert laptop.members == ["gpu", "laptop"]
