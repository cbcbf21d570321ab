"""Replays long after, clocks that are wrong, and hosts that were copied or lost."""

import shutil

from shared import wire
from tests.support.servers import wait_until
from tests.untrusted.tricks import recording


def test_nothing_runs_again_after_a_restart_a_pruning_or_a_clock_jump(world):
    laptop, gpu = world.account("laptop", "gpu")
    worker = gpu.start("worker")
    laptop.wait_to_list("worker")
    message = laptop.send("worker", "only once", wait=True)
    laptop.ask("keys", target="worker", keys=["k", "enter"])
    wait_until(lambda: worker.prompts[-1] == "k", "the keys")

    def lie_about_claims(frame, blob):
        if isinstance(frame, wire.Claimed):
            frame.result = wire.ClaimResult.WON
        return [(frame, blob)]

    def replay():
        gpu.wait_for_relay("connected")
        tape = recording(world.between, gpu.id, wire.Deliver, wire.Packet, wire.Records)
        world.between.push(gpu.id, tape).result()
        world.drain(gpu)
        return len(gpu.query("SELECT 1 FROM messages")), len(gpu.query("SELECT 1 FROM calls"))

    world.between.rules[gpu.id] = lie_about_claims
    gpu.kill_daemon()
    gpu.json("up")
    assert replay() == (1, 1)

    # A daemon prunes as it starts, and with its clock 40 days ahead it forgets both.
    gpu.set_clock(hours_ahead=40 * 24)
    gpu.restart_with_own_clock()
    assert "ahead of the relay's" in gpu.wait_for_problem("clock_skew")["message"]
    wait_until(lambda: not gpu.query("SELECT 1 FROM messages"), "the pruning")
    gpu.set_clock(hours_ahead=0)
    assert replay() == (0, 0)
    gpu.restart()
    assert replay() == (0, 0)

    laptop.send("worker", "and then", wait=True)
    assert [worker.heard.count("only once"), worker.prompts.count("k"), len(worker.prompts)] == [1, 1, 3]
    assert laptop.message(message)["status"] == "delivered"


def test_a_clock_that_jumps_by_hours_is_named_and_the_host_recovers_by_itself(world):
    laptop, gpu = world.account("laptop", "gpu")
    worker = gpu.start("worker")
    laptop.wait_to_list("worker")
    gpu.restart_with_own_clock()
    gpu.wait_for_relay("connected")
    gpu.set_clock(hours_ahead=-3)
    assert "minutes behind" in gpu.wait_for_problem("clock_skew")["message"]
    assert "clock_skew" in gpu.news
    message = laptop.send("worker", "meanwhile", until="queued")
    gpu.set_clock(hours_ahead=0)
    laptop.wait_for(message, status="delivered")
    assert worker.wait_to_hear("meanwhile") and gpu.status["problem"] is None


def test_two_copies_of_a_host_both_say_so_back_off_and_can_be_parted(world):
    laptop, gpu = world.account("laptop", "gpu")
    gpu.json("down")
    clone = world.host("clone")
    shutil.copytree(gpu.home, clone.home)
    for copy in (gpu, clone):
        copy.json("up")
    wait_until(lambda: min(gpu.count("superseded"), clone.count("superseded")) >= 4, "a few rounds")
    assert gpu.news.count("superseded") == clone.news.count("superseded") == 1

    # By now each waits for seconds, in which a host that didn't back off would log in dozens of times.
    logins = world.between.logins[gpu.id]
    laptop.json("revoke", "gpu", "--yes")
    for copy in (gpu, clone):
        copy.wait_for_relay("revoked")
        copy.enroll(laptop.invite())
    assert logins < 16
    assert laptop.members == ["clone", "gpu", "laptop"]
