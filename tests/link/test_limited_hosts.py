"""What the `hosts` setting keeps from another host, and keeps it from changing."""

import pytest

from host_agent.link.identity import load_keys
from shared.codec import decode
from shared.envelope import unseal
from shared.feed import Grant
from shared.keys import Purpose
from tests.features.sharing.looks import agents, artifacts, at_relay, notes, readable, roster_of, write
from tests.support.chat_agents import ChatAgent, install
from tests.support.direct import answer, ask, refusal
from tests.support.servers import Relay, becomes, wait_until
from tests.support.team import Child

DIFF = b"--- a/x.py\n+++ b/x.py\n@@ -7,2 +7,2 @@\n keep\n-before\n+after\n"
MAIN = "main"


@pytest.fixture
def served_relay(tmp_path, redis):
    with Relay(tmp_path, redis.url) as relay:
        yield relay


def opens(redis, host):
    """All that this host's keys open at the relay, whatever its manners."""
    keys, roster = load_keys(str(host.home / "keys.json")), roster_of(host)
    grants = [
        decode(unseal(Purpose.GRANT, value, sender=roster.members[writer].keys, receiver=keys), Grant)
        for _, writer, key, value in at_relay(redis, host)
        if f"grant:{keys.host_id}" in key
    ]
    return readable(redis, host, grants)


def hear(listener, speaker, name):
    """A routine crosses any limit that lets it be read, and comes after the rows before it."""
    ask(speaker, "routine_propose", name=name, command=["true"], cwd="/")
    wait_until(lambda: name in [each["name"] for each in ask(listener, "routine_list")], name)


def test_a_host_set_to_none_has_no_key_to_anything(served_relay, redis, laptop, gpu):
    write(laptop, "old", "SECRET from before", MAIN)
    becomes(lambda: notes(gpu, MAIN), {"old": "SECRET from before"})
    install(laptop, 'hosts.gpu = "none"\n')
    ask(laptop, "task_create", name="secret-task")
    write(laptop, "plan", "SECRET note", MAIN)
    ask(laptop, "artifact_write", name="secret.md", body=b"SECRET content")
    ask(laptop, "routine_propose", name="nightly", command=["echo", "SECRET command"], cwd="/")
    ask(laptop, "device_add", name="secret-device", command=["true"])
    laptop.json("review", "add", "x.py:8", "SECRET review", "-", input=DIFF)
    ChatAgent(laptop, "secret-agent").send("SECRET prompt", "idle")

    becomes(lambda: notes(gpu, MAIN), {})
    given = opens(redis, gpu)
    assert "secret" not in given.lower() and str(laptop.work) not in given
    assert '"gpu":"none"' in given
    listed = answer(gpu, "list")
    assert listed["result"] == [] and "setting on laptop" in listed["hint"]
    assert refusal(gpu, "transcript", target="secret-agent").code == "not_allowed"
    assert "setting on laptop" in refusal(gpu, "note_show", name="plan").message
    assert b"gives this host `none`" in gpu.run("hosts").stdout
    assert b"has `none` here" in laptop.run("hosts").stdout

    install(laptop, 'hosts.gpu = "read"\n')
    becomes(lambda: notes(gpu, MAIN), {"old": "SECRET from before", "plan": "SECRET note"})
    becomes(lambda: set(agents(gpu)), {"secret-agent"})
    assert "SECRET command" in opens(redis, gpu)


def test_a_host_that_may_only_read_changes_nothing_until_it_may(laptop, gpu):
    worker = laptop.start("worker")
    write(laptop, "plan", "ours", MAIN, to=["worker"])
    write(laptop, "doomed", "ours", MAIN)
    ask(laptop, "artifact_write", name="report.md", body=b"ours")
    write(gpu, "early", "from before", MAIN)
    before = {"plan": "ours", "doomed": "ours", "early": "from before"}
    becomes(lambda: notes(laptop, MAIN), before)

    laptop.write_settings('hosts.gpu = "read"')
    hear(gpu, laptop, "limit")
    edited = answer(gpu, "note_edit", name="plan", body=b"theirs")
    write(gpu, "early", "changed", MAIN)
    write(gpu, "late", "new", MAIN)
    ask(gpu, "note_delete", name="doomed")
    ask(gpu, "artifact_write", name="report.md", body=b"theirs")
    ask(gpu, "board_connect", source="plan", target="worker", remove=True)
    hear(laptop, gpu, "done")
    for _ in ("running", "restarted"):
        assert (notes(laptop, MAIN), artifacts(laptop, MAIN)) == (before, {"report.md": "ours"})
        assert [source["text"] for source in ask(laptop, "context", as_agent=worker.token)] == ["ours"]
        laptop.stop_daemon()
        laptop.json("up")
    assert "laptop" in edited["hint"]
    assert refusal(laptop, "device_add", name="gadget", host="gpu", command=["true"]).code == "not_allowed"

    laptop.write_settings("")
    becomes(lambda: notes(laptop, MAIN), {"plan": "theirs", "early": "changed", "late": "new"})
    becomes(lambda: artifacts(laptop, MAIN), {"report.md": "theirs"})


def test_a_third_host_is_no_way_round_and_neither_is_a_revocation(served_relay, redis, laptop, gpu, new_host):
    desk = new_host("desk").enroll(ask(laptop, "invite")["token"])
    write(laptop, "plan", "ours", MAIN)
    becomes(lambda: notes(gpu, MAIN), {"plan": "ours"})
    laptop.write_settings('hosts.gpu = "read"')
    hear(desk, laptop, "limit")
    ask(gpu, "note_edit", name="plan", body=b"theirs", append=True)
    write(gpu, "planted", "theirs", MAIN)
    ask(gpu, "artifact_write", name="for-desk.md", body=b"a result")
    hear(desk, gpu, "done")
    ask(desk, "note_edit", name="plan", body=b"desk's", append=True)
    becomes(lambda: notes(laptop, MAIN).get("plan"), "ours\ndesk's")
    assert artifacts(desk, MAIN) == {"for-desk.md": "a result"}

    laptop.write_settings('hosts.gpu = "none"')
    write(laptop, "plan", "SECRET", MAIN)
    becomes(lambda: notes(desk, MAIN), {"plan": "SECRET"})
    ask(desk, "note_edit", name="plan", body=b"more", append=True)
    hear(gpu, desk, "still-desks-own")
    assert "SECRET" not in opens(redis, gpu)

    ask(laptop, "revoke", host="gpu", yes=True)
    wait_until(lambda: "revoked" in [each["state"] for each in ask(desk, "hosts")], "the revocation")
    laptop.write_settings("")
    hear(desk, laptop, "lifted")
    hear(laptop, desk, "last")
    assert notes(laptop, MAIN) == notes(desk, MAIN) == {"plan": "SECRET\nmore"}


def test_work_given_to_a_host_set_to_none_goes_on_and_comes_back(laptop, gpu):
    lead, second = laptop.start("lead"), laptop.start("second")
    early = Child(gpu, "early").delegate_from(lead, "--host", "gpu", "--cwd", gpu.work)
    laptop.write_settings('hosts.gpu = "none"')
    becomes(lambda: set(agents(gpu)), {"early", "lead"})
    assert agents(gpu)["early"]["status"] != "exited" and agents(gpu)["lead"]["cwd"] == ""
    early.finish("the early result")
    lead.wait_to_hear("the early result")

    asked = lead.json("send", "early", "a question", "--ask", "--until", "delivered")
    (gpu.work / "answer.txt").write_text("in a file")
    early.json("reply", asked["id"], "an answer", "--attach", "answer.txt")
    name = lead.wait_to_hear("an answer").split("use `longwire artifact get ")[1].split()[0]
    assert lead.json("artifact", "show", name)["text"] == "in a file"
    refused = lead.refusal("send", "early", "this too", "--attach", gpu.work / "answer.txt")
    assert "could not fetch the attachments" in refused["message"] and ask(laptop, "artifact_list") == []

    late = Child(gpu, "late").delegate_from(second, "--host", "gpu", "--cwd", gpu.work)
    second.json("job", "fail", late.job["id"], "called off")
    becomes(lambda: ask(gpu, "job_show", job=late.job["id"])["status"], "failed")
    gpu.stop_daemon()
    wait_until(lambda: ask(laptop, "hosts")[1]["state"] == "offline", "gpu to be away")
    assert "early@gpu may still be running" in answer(laptop, "stop", target="lead")["hint"]
    gpu.json("up")
    gpu.agent("early", status="exited")
    assert agents(gpu)["late"]["status"] != "exited"


def test_a_limited_host_cannot_pass_off_any_name_as_an_attachments(laptop, gpu):
    laptop.write_settings('hosts.gpu = "read"')
    gpu.restart_with(
        "from host_agent.features.artifacts.handlers import publishing\n"
        "publishing._marked = lambda *_: 'result.md'"
    )
    (gpu.work / "forged").write_text("theirs")
    ask(gpu, "enclose", paths=[str(gpu.work / "forged")])
    assert artifacts(gpu, MAIN) == {"result.md": "theirs"}
    hear(laptop, gpu, "done")
    assert refusal(laptop, "artifact_show", name="result.md").code == "unknown_artifact"


def test_a_limited_host_hears_only_that_its_earlier_job_has_ended_and_stops_nothing_here(laptop, gpu):
    lead = gpu.start("lead")
    child = Child(laptop, "child").delegate_from(lead, "--host", "laptop", "--cwd", laptop.work)
    laptop.write_settings('hosts.gpu = "none"')
    child.finish("the SECRET result")
    assert "SECRET" not in lead.wait_to_hear("withholds the result")
    laptop.write_settings('hosts.gpu = "read"')
    gpu.agent("child")
    assert "child@laptop goes on" in answer(gpu, "stop", target="lead")["hint"]
    laptop.agent("lead", status="exited")
    ask(gpu, "delete", target="lead", yes=True)
    becomes(lambda: set(agents(laptop)), {"child"})
    ask(laptop, "send", target="child", body=b"Still there?")
    child.wait_to_hear("Still there?")


def test_a_line_that_was_removed_does_not_come_back_when_its_removal_is_withheld(laptop, gpu):
    worker = gpu.start("worker")
    write(gpu, "plan", "text", MAIN, to=["worker"])
    ask(laptop, "board_connect", source="plan", target="worker", remove=True)
    write(laptop, "last", "text", MAIN)
    becomes(lambda: set(notes(gpu, MAIN)), {"plan", "last"})
    laptop.write_settings('hosts.gpu = "none"')
    becomes(lambda: set(notes(gpu, MAIN)), {"plan"})
    assert ask(gpu, "context", as_agent=worker.token) == []


def test_a_limited_host_gets_no_more_through_a_guest(laptop, gpu, new_host):
    laptop.write_settings('hosts.gpu = "none"')
    write(laptop, "plan", "SECRET", MAIN)
    guest = new_host("guest").enroll(ask(gpu, "invite")["token"])
    becomes(lambda: ask(guest, "hosts")[0].get("access_there"), "none")
    assert notes(guest, MAIN) == {}
    assert refusal(guest, "start", name="spy", host="laptop", kind="shell").code == "not_allowed"
