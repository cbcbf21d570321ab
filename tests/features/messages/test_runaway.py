"""Loops, standoffs and the circuit breaker, and telling the person."""

import json
import sys

import psutil

from tests.support.projects import toml
from tests.support.servers import wait_until

FORWARDER = """
import subprocess, sys
print("ready", flush=True)
for line in sys.stdin:
    open(sys.argv[1], "a").write("step\\n")
    subprocess.run(["longwire", "send", sys.argv[2], "pass it on"], capture_output=True)
"""


def alerts(path):
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


def test_a_ring_of_forwards_stops_and_a_person_can_release_it(laptop, gpu, tmp_path):
    steps, told = tmp_path / "steps", tmp_path / "told"
    for host in (laptop, gpu):
        host.write_settings(f"notify_command = {toml(f'cat >> {told}')}\nrunaway.max_steps = 4")
    for host, name, following in ((laptop, "a", "b"), (gpu, "b", "c"), (laptop, "c", "a")):
        host.json("start", name, "--kind", "generic", "--", sys.executable, "-c", FORWARDER, steps, following)
    gpu.agent("c")
    laptop.agent("b")
    gpu.json("send", "a", "go")
    assert wait_until(lambda: alerts(told), "the person to be told")[0]["event"] == "loop_held"
    held = gpu.wait_for(gpu.json("messages", "--agent", "c")[-1], waiting_for="loop_guard")
    assert (held["status"], steps.read_text().count("step")) == ("collected", 5)
    assert "longwire release c@laptop" in laptop.json("inbox")[0]["body"]
    assert [item["id"] for item in gpu.json("recap")["needs_you"]] == [held["id"]]
    assert [each["id"] for each in gpu.json("release", "c")["released"]] == [held["id"]]
    wait_until(lambda: len(alerts(told)) == 2, "the ring to be stopped again")
    assert steps.read_text().count("step") == 10


def test_a_wait_ends_early_and_hands_over_the_request_of_one_who_waits_too(laptop, gpu):
    alice, bob = laptop.start("alice"), gpu.start("bob")
    alice.report("working")
    with laptop.spawn("send", "bob", "yours?", "--ask", "--wait", "--json", env=alice.identity) as waiting:
        bob.wait_to_hear("yours?")
        with gpu.spawn("send", "alice", "mine?", "--ask", "--wait", env=bob.identity) as crossing:
            incoming = json.loads(waiting.communicate()[0])["incoming"]
            assert (waiting.returncode, [each["body"] for each in incoming]) == (2, ["mine?"])
            alice.json("reply", incoming[0]["id"], "yes")
            assert crossing.communicate()[0] == b"yes\n"
    alice.report("idle")
    laptop.json("send", "alice", "next", "--until", "delivered")
    assert "mine?" not in alice.wait_to_hear("next")


def test_agents_that_only_wait_for_each_other_do_not_hang(host):
    agents = [host.start(name) for name in ("a", "b", "c")]
    for agent in agents:
        agent.report("working")
    waits = [
        host.spawn("wait", other, env=agent.identity) for agent, other in zip(agents, "bca", strict=True)
    ]
    first = wait_until(
        lambda: next((wait for wait in waits if wait.poll() is not None), None), "one to give way"
    )
    assert (first.returncode, b"waiting for you" in first.stderr.read()) == (2, True)
    for agent in agents:
        agent.report("idle")
    for wait in waits:
        wait.communicate()


def test_repeated_timeouts_open_a_breaker_that_still_queues_and_closes_by_itself(host):
    host.write_settings("runaway.cooldown = '1h'")
    agent = host.start("slow")
    agent.report("working")
    for _ in range(3):
        assert not host.json("wait", "slow", "--timeout", "0.1", exit=2)["circuit_open"]
    message = host.json("send", "slow", "still queued", "--ask", "--wait", "--timeout", "1h", exit=2)
    assert (message["circuit_open"], message["status"]) == (True, "collected")
    host.write_settings("runaway.cooldown = '0.1s'")
    wait_until(
        lambda: not host.json("wait", "slow", "--timeout", "0.1", exit=2)["circuit_open"], "it to close"
    )
    agent.report("idle")
    agent.wait_to_hear("still queued")


def test_the_notify_command_gets_each_trouble_as_data(host, tmp_path):
    told, arguments = tmp_path / "told", tmp_path / "arguments"
    host.write_settings("notify_command = " + toml(f'echo "$1" >> {arguments}; cat >> {told}'))
    agent, _ = host.start("worker"), host.start("quiet")
    hostile = f"$(touch {tmp_path}/owned); `id`"
    agent.json("notify", hostile)
    agent.report("blocked")
    assert [item["type"] for item in host.json("recap")["needs_you"]] == ["blocked", "unread"]
    host.json("send", "worker", "never typed")
    psutil.Process(host.json("explain", "worker")["pid"]).kill()
    host.json("wait", "worker", "--until", "exited")
    host.json("stop", "quiet")
    host.json("stop", "worker")
    wait_until(lambda: len(alerts(told)) >= 4, "four alerts")
    assert [alert["event"] for alert in alerts(told)] == ["notify", "blocked", "crashed", "not_delivered"]
    assert hostile in arguments.read_text()
    assert not (tmp_path / "owned").exists()
