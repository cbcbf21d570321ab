"""The list of what waits for the person, and that nothing in it is answered by accident."""

import re

import psutil
from playwright.sync_api import expect

from tests.features.office.page.team import HOSTILE, MAX_STEPS
from tests.support.hosts import ScriptedAgent
from tests.support.servers import becomes
from tests.support.team import Child

_RECORD_NOTIFICATIONS = """
    window.notified = [];
    document.hasFocus = () => false;
    window.Notification = class extends Notification {
        constructor(title, options) { super(title, options); notified.push(options.body); }
    };
"""


def test_only_the_dialog_on_show_is_answered(team, visit):
    agent = team.start_chat("builder", host=team.gpu)
    office = visit(
        team.link(),
        before=lambda page: page.add_init_script(_RECORD_NOTIFICATIONS),
        permissions=["notifications"],
    ).loaded()
    page, panel = office.page, office.open_panel("Needs you")
    expect(panel).to_contain_text("Nothing needs you")
    office.button("Browser notifications").click()
    expect(office.button("Browser notifications")).to_have_attribute("aria-pressed", "true")

    team.call("send", "DO use first\nDO use second\nDO use third\nDO ask", target="builder")
    need = office.need("builder asks for approval")
    expect(need).to_contain_text('"first"')
    expect(page).to_have_title(f"(1) {team.task} · Agent office")
    expect(page.get_by_role("log")).to_contain_text("Needs you: builder asks for approval")
    assert office.until(lambda: page.evaluate("notified"), "a notification") == ["builder asks for approval"]

    # Someone else answers it, and the page hasn't heard by the time of the click.
    stale = team.call("explain", target="builder")
    page.route("**/api/op/explain", lambda route: route.fulfill(json={"result": stale, "exit": 0}))
    team.gpu.json("deny", "builder")
    office.until(lambda: "second" in str(team.call("explain", target="builder")["request"]), "the next")
    office.button("Approve", need).click()
    expect(need.get_by_role("alert")).to_be_visible()
    assert agent.got("decision") == [["first", "reject_once"]]

    page.unroute("**/api/op/explain")
    expect(need).to_contain_text('"second"')
    expect(office.button("Approve", need)).to_be_enabled()
    office.button("Approve", need).press("Enter")
    expect(need).to_contain_text('"third"')
    expect(office.button("Approve", need)).to_be_enabled()
    page.keyboard.press("Enter")
    office.button("Deny", need).click()

    question = office.need("builder has a question")
    expect(question).to_contain_text("Which one?")
    assert agent.got("decision")[1:] == [["second", "allow_once"], ["third", "reject_once"]]
    question.get_by_role("textbox").fill("redis")
    office.button("Send", question).click()
    expect(page).to_have_title(f"{team.task} · Agent office")
    becomes(lambda: agent.got("answer"), [{"action": "accept", "content": {"db": "redis"}}])

    # What was typed for a question that goes away is kept.
    team.call("send", "DO ask", target="builder")
    question.get_by_role("textbox").fill("sqlite, because")
    team.gpu.json("deny", "builder")
    expect(office.field("builder")).to_have_value("sqlite, because")


def test_the_list_does_not_shift_under_the_pointer(team, office, tmp_path):
    agents = {name: team.start(name, "--dialog-while", tmp_path / name) for name in ("one", "two", "three")}
    page = office.page
    office.open_panel("Needs you")
    for name in ("two", "three"):
        (tmp_path / name).touch()
        expect(office.need(name)).to_contain_text("Run this command?")
    approve = office.button("Approve", office.need("three"))
    approve.hover()
    place = approve.bounding_box()

    team.laptop.json("deny", "two")
    (tmp_path / "one").touch()
    expect(office.need("two")).to_have_text("No longer waiting")
    expect(office.need("one")).to_contain_text("Run this command?")
    assert approve.bounding_box() == place
    expect(approve).to_be_enabled()

    # Once the pointer has left, the list closes up, and a click on a button that has just moved is ignored.
    office.button("Approve", office.need("one")).evaluate(
        """(button) => {
            const click = () => { button.click(); window.clicked = true; };
            new MutationObserver(() => setTimeout(click)).observe(button.closest("ul"), {childList: true});
        }"""
    )
    expect(office.button("Approve", office.need("one"))).to_be_enabled()
    page.mouse.move(600, 20)
    office.until(lambda: page.evaluate("window.clicked"), "the click")
    approve.click()
    office.until(lambda: "approved" in agents["three"].events, "the approval")
    assert (agents["one"].events, agents["two"].events) == ([], ["denied"])


def test_words_to_the_person_are_answered_or_dismissed_on_every_host(team, office, visit):
    agent = team.start("trainer", host=team.gpu)
    agent.json("notify", HOSTILE)
    team.call("task_create", name=f"{team.task}-other")
    team.laptop.start("stranger", flags=("--task", f"{team.task}-other")).json("notify", "The disk is full")
    office.open_panel("Needs you")

    expect(office.need("stranger wrote to you")).to_contain_text(f"laptop · Task {team.task}-other")
    need = office.need("trainer wrote to you")
    expect(need).to_contain_text(HOSTILE[:60])
    office.check_nothing_overflows()
    need.get_by_role("textbox").fill("Thank you")
    need.get_by_role("textbox").press("Control+Enter")
    agent.wait_to_hear("Thank you")
    expect(office.page).to_have_title(re.compile(r"^\(1\) "))

    child = Child(team.laptop, "child")
    child.delegate_from(team.laptop, "--task", team.task)
    child.finish("There are twelve")
    result = office.need("job").filter(has_text="There are twelve")
    office.button("Dismiss", result).click()

    elsewhere = visit(team.link(host=team.gpu)).loaded()
    elsewhere.open_panel("Needs you")
    elsewhere.button("Dismiss", elsewhere.need("stranger wrote to you")).click()
    expect(office.page).to_have_title(f"{team.task} · Agent office")


def test_a_held_loop_is_released(team, office):
    ping, pong = team.start("ping"), team.start("pong", host=team.gpu)
    turns = [(ping, pong), (pong, ping)] * MAX_STEPS
    for step, (sender, receiver) in enumerate(turns[:MAX_STEPS]):
        sender.json("send", receiver.name, f"step {step}", "--until", "delivered")
    sender, receiver = turns[MAX_STEPS]
    sender.json("send", receiver.name, "once too often")

    office.open_panel("Needs you")
    need = office.need(f"A loop is held at {receiver.name}")
    expect(need).to_contain_text("once too often")
    expect(office.page).to_have_title(re.compile(r"^\(1\) "))  # Longwire's own notice isn't a second one
    assert "once too often" not in receiver.heard
    office.button("Release", need).click()
    receiver.wait_to_hear("once too often")
    expect(office.page).to_have_title(f"{team.task} · Agent office")


def test_a_failed_message_is_sent_again(team, office):
    worker = team.start("worker")
    worker.report("working")
    team.call("send", long := "waiting " + "x" * 2000 + " end", target="worker")
    team.call("cancel", id=team.call("send", "taken back", target="worker")["id"])
    team.call("stop", target="worker")

    office.select("worker")
    expect(office.messages).to_contain_text(["Not delivered. It was cancelled", "The agent had stopped"])
    office.open_panel("Needs you")
    failed = office.need("A message to worker failed")
    expect(failed).to_contain_text("Not delivered. The agent had stopped.")
    expect(office.page).to_have_title(re.compile(r"^\(1\) "))

    team.call("resume", target="worker")
    office.button("Send again", failed).click()
    worker.wait_to_hear(long)
    expect(office.page).to_have_title(f"{team.task} · Agent office")


def test_a_crashed_agent_is_resumed_and_an_unconfirmed_message_goes_again_after_a_warning(team, office):
    # Its holder dies after the Enter, so nobody knows whether the text was taken.
    agent = ScriptedAgent(team.laptop, "doubter")
    program = [*agent.command, "--box", "--swallow-enters", "99"]
    team.call("start", name="doubter", kind="boxed", task=team.task, args=program)
    team.call("send", "in doubt", target="doubter")
    office.until(lambda: "swallowed" in agent.events, "the Enter")
    psutil.Process(team.call("explain", target="doubter")["pid"]).parent().kill()

    office.open_panel("Needs you")
    unsure = office.need("doubter is unconfirmed")
    expect(unsure).to_contain_text(re.compile("Unconfirmed.*may have been delivered"))
    expect(office.card("doubter")).to_contain_text("Crashed")
    office.button("Resume", office.need("doubter crashed")).click()
    expect(office.card("doubter")).to_contain_text("Idle")

    office.button("Send again", unsure).click()
    expect(office.dialog).to_contain_text("It may arrive twice")
    assert "in doubt" not in team.call("read", target="doubter")["text"]
    office.button("Send again", office.dialog).click()
    expect(office.dialog).to_be_hidden()
    assert len(team.laptop.json("messages", "--agent", "doubter")) == 2
