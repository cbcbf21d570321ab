"""Replays long after, and clocks that are wrong."""

from host_agent.upkeep import clock_watch
from shared import wire
from tests.support.direct import sql
from tests.support.servers import wait_until
from tests.untrusted.tricks import recording


def test_a_wrong_clock_is_named_and_nothing_runs_again_after_it_a_restart_or_a_pruning(world):
    laptop, gpu = world.account("laptop", "gpu")
    worker = gpu.start("worker")
    laptop.agent("worker")
    message = laptop.send("worker", "only once", wait=True)
    laptop.ask("keys", target="worker", keys=["k", "enter"])
    wait_until(lambda: "k" in worker.prompts, "the keys")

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
    gpu.json("down")
    sql(gpu.home, "DELETE FROM meta WHERE key = ?", clock_watch.KEY)  # as if it had run that long
    gpu.restart_with_clock(40 * 86400)
    assert "ahead of the relay's" in gpu.wait_for_problem("clock_skew")["message"]
    wait_until(lambda: not gpu.query("SELECT 1 FROM messages"), "the pruning")
    gpu.set_clock(0)
    assert replay() == (0, 0)
    gpu.restart_with_clock(0)
    assert replay() == (0, 0)

    # A jump while it is connected is noticed too, and it recovers with nobody's help.
    gpu.set_clock(-3 * 3600)
    assert "minutes behind" in gpu.wait_for_problem("clock_skew")["message"]
    assert "clock_skew" in gpu.news
    later = laptop.send("worker", "and then", until="queued")
    gpu.set_clock(0)
    laptop.wait_for(later, status="delivered")
    worker.wait_to_hear("and then")
    assert [worker.heard.count("only once"), worker.prompts.count("k"), len(worker.prompts)] == [1, 1, 3]
    assert laptop.message(message)["status"] == "delivered"
