"""Two hosts and a relay that all behave."""

import hashlib
import re
from pathlib import Path

import psutil
import pytest

from shared.limits import MAX_BODY
from tests.support.servers import becomes, wait_until

SHORT_LIFE = pytest.mark.parametrize("relay_args", [("--message-ttl", "4s")], ids=["short life"])


def test_an_agent_asks_an_agent_on_another_host(laptop, gpu):
    lead, reviewer = laptop.start("lead"), gpu.start("reviewer", "--reply", "ship it")
    request = lead.json("send", "reviewer", "ready?", "--ask")
    assert (request["to"]["host"], request["receiver_offline"]) == ("gpu", False)
    assert "Request from the agent lead (generic on laptop)" in reviewer.wait_to_hear("ready?")
    lead.wait_to_hear("ship it")
    for host in (laptop, gpu):
        reply = host.wait_for(request, status="replied")["reply"]
        host.wait_for(reply, status="delivered")
    assert "ready?" in lead.json("read", "reviewer")["text"]
    assert lead.refusal("transcript", "reviewer")["code"] == "transcript_unavailable"


def test_a_host_keeps_its_agents_and_history_when_it_enrolls(served_relay, host):
    agent = host.start("early")
    old = host.json("send", "early", "before", "--wait")
    host.enroll(served_relay.invite())
    assert host.message(old)["to"]["host"] == host.agent("early")["host"] == "solo"
    host.json("send", "early@solo", "after")
    agent.wait_to_hear("after")


def test_the_largest_body_arrives_whole_and_one_byte_more_is_refused(laptop, gpu):
    agent = gpu.start("reader")
    body = ("é" + hashlib.shake_128(b"").hexdigest(MAX_BODY // 2 - 1)).encode()
    assert laptop.refusal("send", "reader", "-", input=body + b"x")["code"] == "too_large"
    assert laptop.json("messages") == []
    message = laptop.json("send", "reader", "-", "--until", "delivered", input=body)
    assert message["size"] == MAX_BODY
    assert Path(re.search(r"in the file (\S+)", agent.wait_to_hear("é"))[1]).read_bytes() == body
    assert gpu.run("message", message["id"], "--body").stdout == body


def test_an_offline_host_collects_in_order_when_it_returns(laptop, gpu):
    agent = gpu.start("worker")
    laptop.agent("worker", status="idle")
    gpu.json("down")
    assert laptop.agent("worker", host_state="offline")["status"] == "idle"
    assert laptop.refusal("read", "worker")["code"] == "host_unreachable"

    def send(number):
        return laptop.json("send", "worker", f"part {number}", "--key", number, "--until", "queued")

    sent = [send(number) for number in range(5)]
    asked = laptop.json("cancel", sent[2]["id"])
    assert (asked["status"], asked["cancel_requested"]) == ("queued", True)
    sent.append(send(5))  # once the relay has this, it has the cancellation
    assert {(each["status"], each["receiver_offline"]) for each in sent} == {("queued", True)}
    assert b"gpu looked offline" in laptop.run("send", "worker", "part 0", "--key", 0).stderr
    laptop.json("down")
    gpu.json("up")
    agent.wait_to_hear("part 5")
    assert re.findall(r"part (\d)", agent.heard) == list("01345")
    laptop.wait_for(sent[2], status="not_delivered", reason="cancelled")
    laptop.wait_for(sent[-1], status="delivered")


def test_a_message_is_safe_while_the_relay_is_down(served_relay, laptop, gpu):
    far, near = gpu.start("far"), laptop.start("near")
    served_relay.stop()
    laptop.wait_for_relay("disconnected")
    kept, dropped = (laptop.json("send", "far", text) for text in ("kept", "dropped"))
    assert kept["status"] == "pending"
    assert laptop.json("cancel", dropped["id"])["status"] == "not_delivered"
    laptop.json("send", "near", "local")
    near.wait_to_hear("local")
    assert laptop.refusal("invite")["code"] == "relay_unreachable"
    laptop.kill_daemon()
    served_relay.start()
    laptop.wait_for(kept, status="delivered")
    far.wait_to_hear("kept")
    assert "dropped" not in far.heard


@SHORT_LIFE
def test_an_uncollected_message_is_not_delivered_and_whoever_waits_is_told(laptop, gpu):
    lead, worker = laptop.start("lead"), gpu.start("worker")
    gpu.json("down")
    moved_on = lead.json("send", "worker", "stale request", "--ask")
    waited = lead.json("send", "worker", "stale notice", "--wait", exit=3)
    assert (waited["status"], waited["reason"]) == ("not_delivered", "expired")
    assert "Not delivered" in lead.wait_to_hear(moved_on["id"])
    assert b"Not delivered" in laptop.run("message", waited["id"]).stdout
    gpu.json("up")
    laptop.json("send", "worker", "fresh")
    worker.wait_to_hear("fresh")
    assert "stale" not in worker.heard
    assert waited["id"] not in lead.heard


@SHORT_LIFE
def test_a_sender_that_was_away_at_the_deadline_is_told_on_its_return(served_relay, laptop, gpu):
    lead, _ = laptop.start("lead"), gpu.start("worker")
    gpu.json("down")
    request = lead.json("send", "worker", "anyone?", "--ask", "--key", "k", "--until", "queued")
    laptop.json("down", "--agents")
    wait_until(lambda: re.search(r'outcome="expired"} [1-9]', served_relay.get("/metrics")[1]), "the expiry")
    laptop.wait_for(request, status="not_delivered")
    laptop.json("resume", "lead")
    assert "Not delivered" in lead.wait_to_hear(request["id"])
    assert lead.json("send", "worker", "anyone?", "--ask", "--key", "k", exit=3)["id"] == request["id"]


@SHORT_LIFE
def test_a_reply_that_expired_can_still_be_fetched(laptop, gpu):
    lead, worker = laptop.start("lead"), gpu.start("worker")
    request = lead.json("send", "worker", "how did it go?", "--ask", "--until", "delivered")
    laptop.json("down")
    reply = worker.json("reply", request["id"], "very well")
    gpu.wait_for(reply, status="not_delivered")
    laptop.json("up")
    lead.wait_to_hear(f"longwire message {reply['id']} --body")
    assert lead.json("message", request["id"], "--wait", exit=2)["status"] == "delivered"
    assert lead.json("message", reply["id"], "--body")["body"] == "very well"


@SHORT_LIFE
def test_a_collected_message_outlasts_its_deadline(laptop, gpu):
    agent = gpu.start("worker").report("working")
    message = laptop.json("send", "worker", "when you can", "--until", "collected")
    timed_out = laptop.json("message", message["id"], "--until", "delivered", "--timeout", "5s", exit=2)
    assert (timed_out["status"], timed_out["waiting_for"], timed_out["submitted"]) == (
        "collected",
        "working",
        True,
    )
    agent.report("idle")
    agent.wait_to_hear("when you can")


def test_a_collected_message_can_be_cancelled_from_its_senders_host(laptop, gpu):
    agent = gpu.start("worker").report("working")
    message = laptop.json("send", "worker", "mistake", "--until", "collected")
    laptop.json("cancel", message["id"])
    laptop.wait_for(message, status="not_delivered", reason="cancelled")
    laptop.json("send", "worker", "correction")
    agent.report("idle")
    assert "mistake" not in agent.wait_to_hear("correction")


def test_a_message_for_an_agent_that_stopped_meanwhile_is_not_delivered(served_relay, laptop, gpu):
    gpu.start("worker")
    served_relay.stop()
    laptop.wait_for_relay("disconnected")
    message = laptop.json("send", "worker", "too late")
    gpu.json("stop", "worker")
    served_relay.start()
    laptop.wait_for(message, status="not_delivered", reason="agent_gone")


def test_a_name_means_this_hosts_agent_first(laptop, gpu, new_host):
    build = new_host("build").enroll(gpu.invite())
    here, there = gpu.start("twin").card, build.start("twin").card
    for host in (laptop, gpu):
        becomes(lambda host=host: {agent["host"] for agent in host.look("list")}, {"gpu", "build"})
    assert gpu.json("explain", "twin")["id"] == here["id"]
    assert gpu.json("explain", "twin@build")["id"] == there["id"]
    assert laptop.refusal("send", "twin", "hi")["code"] == "ambiguous_target"


def test_a_new_host_says_when_it_cannot_read_an_offline_hosts_agents(laptop, new_host):
    agent = laptop.start("lead")
    token = laptop.invite()
    laptop.json("down")
    gpu = new_host("gpu").enroll(token)
    assert gpu.refusal("send", "lead", "hi")["code"] == "host_unreachable"
    laptop.json("up")
    gpu.agent("lead")
    assert gpu.refusal("send", "nobody", "hi")["code"] == "unknown_agent"
    gpu.json("send", "lead", "hi")
    agent.wait_to_hear("a script on gpu")
    assert "gpu" in laptop.json("status")["news"][0]["text"]


def test_an_agent_started_from_another_host_has_the_login_shells_environment(laptop, gpu):
    (gpu.folder / ".profile").write_text("export FROM_PROFILE=gpu\n")
    words = ("start", "far", "--host", "gpu", "--kind", "generic", "--env", "ADDED=1", "--", "cat")
    agent = laptop.json(*words, env={"FROM_CALLER": "laptop"})
    assert (agent["host"], agent["cwd"], agent["status"]) == ("gpu", str(gpu.work), "idle")
    env = psutil.Process(laptop.json("explain", "far")["pid"]).environ()
    assert (env["FROM_PROFILE"], env["ADDED"], env.get("FROM_CALLER")) == ("gpu", "1", None)
    assert laptop.json("stop", "far")["status"] == laptop.agent("far")["status"] == "exited"
