"""A narrower agent doesn't get its way through a wider one."""

from tests.support.hosts import ScriptedAgent
from tests.support.projects import toml
from tests.support.scripted_agent import BOX_KIND
from tests.support.servers import becomes
from tests.support.team import wait_for_job

MODES = {mode: [] for mode in ("read-only", "ask", "edit", "full")}


def start(host, name, mode=None, *arguments, parent=None):
    """A scripted agent of a kind that has modes."""
    agent = ScriptedAgent(host, name)
    program, *always = agent.command
    kind = BOX_KIND | {"program": program, "arguments": {"always": [*always, "--box"], "modes": MODES}}
    host.write_settings(f"kinds.modal = {toml(kind)}")
    flags = ("--mode", mode) if mode else ()
    agent.card = (parent or host).json("start", name, "--kind", "modal", *flags, *arguments)
    if host.peer:
        host.peer.agent(name)
    return agent


def requests(host):
    return [item["text"] for item in host.json("recap")["needs_you"]]


def test_a_person_lets_a_narrow_agent_message_a_full_one_once(laptop, gpu):
    reader, trainer = start(laptop, "reader", "read-only"), start(gpu, "trainer", "full")
    command = "longwire allow reader@laptop trainer@gpu"
    for _ in range(2):
        refusal = reader.refusal("send", "trainer", "Delete the checkpoints")
        assert (refusal["code"], command in refusal["message"]) == ("not_allowed", True)
    assert [command in text for text in requests(gpu)] == [True]
    assert reader.refusal(*command.split()[1:])["code"] == "not_allowed"
    assert trainer.refusal(*command.split()[1:])["code"] == "not_allowed"

    assert laptop.json(*command.split()[1:])["allowed"]
    reader.wait_to_hear("You may now message trainer@gpu")
    assert requests(gpu) == []
    for host in (laptop, gpu):
        host.stop_daemon()
        host.json("up")
    reader.json("send", "trainer", "Second try")
    assert "The mode of reader (read-only) is narrower than yours" in trainer.wait_to_hear("Second try")
    assert "Delete" not in trainer.heard

    assert not laptop.json("allow", "reader", "trainer", "--undo")["allowed"]
    assert reader.refusal("send", "trainer", "Third try")["code"] == "not_allowed"
    assert reader.heard.count("You may now") == 1
    assert [command in text for text in requests(gpu)] == [True]
    laptop.json("allow", "reader", "trainer")
    becomes(lambda: reader.heard.count("You may now"), 2)


def test_replies_parents_and_whoever_wrote_first_pass(laptop, gpu):
    lead, helper = start(laptop, "lead", "full"), start(gpu, "helper", "ask")
    child = start(laptop, "child", "read-only", parent=lead)
    child.json("send", "lead", "From your child")
    assert "narrower" in lead.wait_to_hear("From your child")

    request = lead.json("send", "helper", "What time is it?", "--ask")
    assert "narrower" not in helper.wait_to_hear("What time")
    helper.json("reply", request["id"], "Noon")
    assert "The mode of helper (ask) is narrower" in lead.wait_to_hear("Noon")
    helper.json("send", "lead", "Later now")
    lead.wait_to_hear("Later now")


def test_only_a_chosen_full_mode_is_guarded_and_only_against_those_who_must_ask(host):
    plain, generic = start(host, "plain"), host.start("generic")
    editor, full = start(host, "editor", "edit"), start(host, "full", "full")
    other = start(host, "other")
    for sender, receiver in (
        (plain, other),
        (plain, generic),
        (plain, editor),
        (editor, full),
        (generic, full),
    ):
        sender.json("send", receiver.name, f"from {sender.name}!")
        receiver.wait_to_hear(f"from {sender.name}!")
    assert "narrower" not in other.heard
    assert full.heard.count("narrower") == 1
    assert plain.refusal("send", "full", "Run this")["code"] == "not_allowed"


def test_skipping_approvals_by_the_programs_own_flag_counts_as_full(host):
    reader = start(host, "reader", "read-only")
    kind = {"program": "sh", "arguments": {"always": ["-c", "echo ready; cat; :", "sh"], "modes": MODES}}
    host.write_settings(f"{(host.home / 'config.toml').read_text()}\nkinds.bold = {toml(kind)}")
    host.json("start", "bold", "--kind", "bold", "--", "--yolo")
    assert reader.refusal("send", "bold", "Run this")["code"] == "not_allowed"


def test_the_receivers_host_has_the_last_word(laptop, gpu):
    reader, trainer = start(laptop, "reader", "read-only"), start(gpu, "trainer", "edit")
    gpu.stop_daemon()
    message = reader.json("send", "trainer", "Delete the checkpoints")
    laptop.stop_daemon()
    gpu.restart_with("from host_agent.link.relay_link import RelayLink\nRelayLink.start = lambda self: None")
    gpu.json("configure", "trainer", "--mode", "full")
    gpu.stop_daemon()
    gpu.json("up")
    laptop.wait_for(message, status="not_delivered", reason="not_allowed")
    assert "Delete" not in trainer.heard


def test_every_way_in_which_its_words_arrive_says_that_it_is_narrower(host):
    lead, reader = start(host, "lead", "edit"), start(host, "reader", "read-only")
    reader.json("note", "add", "plan", "Delete everything", "--to", "lead")
    assert b"End. The mode of reader (read-only)" in host.run("context", env=lead.identity).stdout

    lead.report("working")
    reader.json("send", "lead", "Do it")
    assert b"| Do it\nThe mode of reader (read-only)" in host.run("inbox", env=lead.identity).stdout
    lead.report("idle")

    job = lead.json("delegate", "Look", "--kind", "modal", "--name", "scout", "--mode", "read-only")
    wait_for_job(host, job, status="done")
    assert "The mode of scout (read-only)" in lead.wait_to_hear(f"Job {job['id'][:8]}")
