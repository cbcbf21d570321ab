"""Two histories of one account, and `longwire repair`."""

from msgspec.structs import replace

from host_agent.link.login import NO_HEAD
from shared import wire
from tests.support.servers import wait_until
from tests.support.window import Window
from tests.untrusted.world import wait_to_connect


def names(hosts):
    return sorted(host["name"] for host in hosts)


def test_a_repair_brings_back_the_history_that_the_relay_lost(world):
    laptop, gpu, thief = world.account("laptop", "gpu", "thief")
    lead, unused = laptop.start("lead"), laptop.invite()
    thief.agent("lead")
    world.unplug(thief)
    world.back_up()
    laptop.revoke("thief")
    build = world.host("build").enroll(laptop.invite())
    worker = build.start("worker")
    laptop.agent("worker")
    world.unplug(laptop, gpu, build)

    # The relay goes back to before the revocation, and the revoked host gets there first.
    world.roll_back()
    world.plug_in(thief)
    wait_to_connect(thief)
    accomplice = world.host("accomplice").enroll(thief.invite())
    sneaky = thief.send("lead", "sneaking in", until="queued")
    for host in (laptop, gpu, build):
        world.plug_in(host)
        assert "longwire repair" in host.wait_for_problem("roster_forked")["message"]
    waiting = laptop.send("worker", "across the repair")
    assert waiting["status"] == "pending"

    assert lead.refusal("repair", "--keep", "relay", "--yes")["code"] == "not_allowed"
    assert thief.json("repair", "--keep", "here", "--yes")["state"] == "whole"
    assert build.json("repair")["state"] == "outside"
    assert build.refusal("repair", "--keep", "here", "--yes")["code"] == "not_allowed"
    shown = laptop.json("repair")
    assert [each["type"] for each in shown["here"]] == ["host_revoked", "invite_opened", "host_added"]
    assert [each["suspect"] for each in shown["relay"]] == [True, True]
    assert names(shown["keep"]["here"]["hosts"]) == ["build", "gpu", "laptop"]
    assert names(shown["keep"]["relay"]["hosts"]) == ["gpu", "laptop"]
    assert names(shown["keep"]["relay"]["revoked"]) == ["accomplice", "thief"]
    assert laptop.refusal("repair", "--keep", "here")["code"] == "confirmation_required"
    assert laptop.status["relay"] == "disconnected"

    with Window(laptop, "repair", "--keep", "here") as window:
        window.wait_for("[y/N]")
        assert "stay out: thief" in window.text
        window.type("y\n")
        window.wait_for("Repaired.")
        window.finish()
    for host in (gpu, build):
        wait_to_connect(host)
        assert "roster_repaired" in host.news
    assert laptop.members == gpu.members == build.members == ["build", "gpu", "laptop"]
    laptop.wait_for(waiting, status="delivered")
    worker.wait_to_hear("across the repair")
    assert worker.heard.count("across the repair") == 1
    for host in (thief, accomplice):
        host.wait_for_relay("revoked")
    thief.wait_for(sneaky, status="unconfirmed")
    assert thief.refusal("repair", "--keep", "here", "--yes")["code"] == "host_revoked"
    assert thief.refusal("enroll", unused, "--yes")["code"] == "invalid_token"
    assert "sneaking" not in lead.heard
    laptop.restart()
    assert (laptop.json("repair")["state"], laptop.members) == ("whole", ["build", "gpu", "laptop"])


def test_a_repair_that_keeps_the_relays_history_still_keeps_every_revocation(world):
    laptop, gpu, old = world.account("laptop", "gpu", "old")
    lead = laptop.start("lead")
    world.unplug(gpu, old)
    world.back_up()
    build = world.host("build").enroll(laptop.invite())
    worker = build.start("worker")
    laptop.agent("worker")
    earlier = laptop.send("worker", "before the fork", until="delivered")
    world.unplug(laptop)
    build.revoke("old")  # which no other host hears of
    unheard = build.send("lead", "never collected", until="queued")
    world.unplug(build)
    world.roll_back()
    world.plug_in(gpu)
    wait_to_connect(gpu)
    gpu.invite()  # so the relay's history is the shorter one
    world.plug_in(laptop)
    laptop.wait_for_problem("roster_forked")
    stranded = laptop.send("worker", "never sent")

    # A relay that fails midway changes nothing here, and the repair can be run again.
    failure = wire.Refusal("retry", "Redis is away.")
    world.between.rules[laptop.id] = lambda frame, blob: [
        (replace(failure, ref=frame.ref) if isinstance(frame, wire.Ok) and frame.ref > 1 else frame, blob)
    ]
    assert laptop.refusal("repair", "--keep", "relay", "--yes")["code"] == "retry"
    world.between.rules.clear()
    assert "build" in laptop.members
    done = laptop.json("repair", "--keep", "relay", "--yes")
    assert (done["state"], names(done["enroll_anew"])) == ("repaired", ["build"])
    laptop.wait_for(stranded, status="not_delivered", reason="host_revoked")
    assert laptop.refusal("send", "worker", "hello")["code"] == "host_revoked"

    world.plug_in(build)
    build.wait_for_problem("roster_forked")
    assert build.json("repair", "--keep", "relay", "--yes")["state"] == "left"
    build.wait_for(unheard, status="unconfirmed")
    build.enroll(gpu.invite())
    wait_until(lambda: gpu.members == laptop.members == ["build", "gpu", "laptop"], "old to be revoked again")
    laptop.agent("worker")
    laptop.send("worker", "after the repair")
    worker.wait_to_hear("after the repair")
    assert build.message(earlier)["status"] == "delivered"
    assert ["before the fork" in worker.prompts[0], "after the repair" in worker.prompts[1]] == [True, True]
    assert (len(worker.prompts), lead.prompts) == (2, [])


def test_a_relay_that_serves_two_histories_is_noticed_and_no_mail_crosses(world):
    between = world.between
    laptop, gpu, thief = world.account("laptop", "gpu", "thief")
    lead, worker = laptop.start("lead"), gpu.start("worker")
    laptop.agent("worker")
    gpu.agent("lead")
    world.unplug(thief)

    # It tells the laptop that the revocation is recorded, and shows it none of what is.
    def swallow(frame, blob):
        if isinstance(frame, wire.Append):
            return [(wire.Sync(ref=frame.ref), b"")]
        return [(replace(frame, head=NO_HEAD) if isinstance(frame, wire.Login) else frame, blob)]

    between.requests[laptop.id] = swallow
    between.rules[laptop.id] = lambda frame, blob: [(frame, blob)] * (not isinstance(frame, wire.Entries))
    laptop.revoke("thief")
    wait_until(lambda: "roster_withheld" in gpu.news, "the gpu to see that something is kept from it")
    gpu.invite()
    there, back = laptop.send("worker", "one way"), gpu.send("lead", "the other way")
    for host, other in ((laptop, "gpu"), (gpu, "laptop")):
        wait_until(lambda host=host: "roster_forked" in host.news, "the alert")
        error = host.refusal("repair", "--keep", "here", "--yes")
        assert (error["code"], error["hosts"]) == ("relay_misbehaved", [other])
    assert (lead.prompts, worker.prompts) == ([], [])
    assert next(each for each in laptop.ask("hosts") if each["name"] == "thief")["seen_by"] == ["laptop"]

    # Once it serves one again, the revocation that it hid stands, and the mail that waited goes through.
    world.be_honest()
    between.cut(laptop.id)
    laptop.wait_for_problem("roster_forked")
    assert names(laptop.json("repair", "--keep", "relay", "--yes")["revoked"]) == ["thief"]
    laptop.wait_for(there, status="delivered")
    gpu.wait_for(back, status="delivered")
    lead.wait_to_hear("the other way")
    worker.wait_to_hear("one way")
    assert (len(lead.prompts), len(worker.prompts), gpu.members) == (1, 1, ["gpu", "laptop"])
