"""A Task shared between two accounts, as each person's office shows it."""

import re

import pytest
from playwright.sync_api import expect

from tests.features.office.server.visitor import Visitor
from tests.support.hosts import Host

WRITING = re.compile(r"^(Start|New|Add|Publish|Upload|Actions for|Edit|Delete|Remove|Attach|Send|Revoke)")


@pytest.fixture
def other_account(team, tmp_path):
    """Bob's only host."""
    host = Host(tmp_path, "desk")
    yield host.enroll(team.relay.quick_invite())
    host.close()


def show(office, view):
    office.button(view, office.page.get_by_role("navigation", name="View")).click()
    return office.page.get_by_role("region", name=view).first


def share(office, role):
    office.page.get_by_role("button", name=re.compile("^(Share this Task|This Task: )")).click()
    office.dialog.get_by_role("radio", name=re.compile(f"^{role}")).check()
    office.dialog.get_by_label("Your name").fill("alice")
    office.button("Make a token").click()
    command = office.dialog.get_by_text("longwire task join").inner_text()
    office.button("Close", office.dialog).click()
    return command


def offer(office, command, name):
    office.page.get_by_role("button", name=re.compile("^Task ")).click()
    office.page.get_by_role("menuitem", name="Join a shared Task").click()
    office.dialog.get_by_label("Token").fill(command)
    office.dialog.get_by_label("Its name here").fill(name)
    office.button("Continue").click()


def join(office, command, name):
    offer(office, command, name)
    office.dialog.get_by_label("Your name").fill("bob")
    office.button("Join").click()
    expect(office.card("talker")).to_contain_text("alice's")


def test_a_viewer_only_looks_and_an_editor_brings_agents_until_it_ends(team, other_account, office, visit):
    team.start("builder")
    team.start_chat("talker")
    team.call("send", "Plan the parser", target="talker")
    team.call("note_add", "1. Parse", name="plan", to=["builder"], task=team.task)
    team.call("artifact_write", "All pass", name="result.md", task=team.task)
    bob = visit(Visitor(other_account).url).loaded()

    used = share(office, "viewer")
    join(bob, used, "theirs")
    expect(bob.page.get_by_role("banner")).to_contain_text("View only")
    for view, shown in (("Board", "1. Parse"), ("Output", "result.md"), ("Automation", "are not shared")):
        expect(show(bob, view)).to_contain_text(shown)
        expect(bob.page.get_by_role("button", name=WRITING)).to_have_count(0)
        expect(bob.page.get_by_role("textbox")).to_have_count(0)
    bob.button("Open talker").click()
    expect(bob.dialog).to_contain_text(re.compile("read-only copy of alice's agent.*Plan the parser", re.S))
    bob.button("Close the agent").click()
    bob.button("Open builder").click()
    expect(bob.dialog).to_contain_text("Only alice can read this agent")
    bob.button("Close the agent").click()
    bob.select("talker")
    expect(bob.messages).to_have_text([re.compile("alice.*talker.*Only alice can read its text")])
    theirs = bob.open_panel("Hosts").get_by_role("listitem", name="laptop.alice")
    expect(theirs).to_contain_text("alice's")
    expect(theirs.get_by_role("button")).to_have_count(0)

    bob.button("View only: shared by alice").click()
    bob.button("Leave").click()
    bob.button("Leave").click()
    expect(bob.card("talker")).to_have_count(0)
    offer(bob, used, "again")
    expect(bob.dialog.get_by_role("alert")).to_be_visible()
    bob.button("Cancel").click()

    expect(office.button("Share this Task")).to_be_visible()
    join(bob, share(office, "editor"), "theirs")
    expect(bob.button("Start agent")).to_be_visible()
    other_account.start("helper", flags=("--task", "theirs"))
    expect(bob.field("helper")).to_be_visible()
    expect(office.card("helper")).to_contain_text("bob's")
    expect(office.card("helper").get_by_role("button")).to_have_text(["helper", ""])
    office.button(f"Task {team.task}").click()
    expect(office.page.get_by_role("menuitemradio", checked=True)).to_contain_text("shared with bob")
    office.page.keyboard.press("Escape")

    ours, theirs = show(office, "Board"), show(bob, "Board")
    expect(theirs.get_by_role("group", name="note plan")).to_have_accessible_description("Lines to builder.")
    expect(theirs.get_by_label("Remove the line")).to_have_count(0)
    expect(ours.get_by_label("Remove the line")).to_have_count(1)
    theirs.get_by_role("group", name="note plan").dblclick()
    bob.dialog.get_by_label("Text").fill("1. Parse\n2. Check")
    bob.button("Save").click()
    expect(ours.get_by_role("group", name="note plan")).to_contain_text(re.compile("2. Check.*bob"))
    ours = show(office, "Output")
    other_account.json("artifact", "write", "result.md", "One fails", "--task", "theirs")
    expect(ours).to_contain_text(re.compile("bob.*from desk.bob.*One fails"))

    office.button("This Task: shared with bob").click()
    office.check_accessibility()
    office.button("Unshare", office.dialog.get_by_role("listitem", name="bob")).click()
    office.button("Unshare").click()
    expect(office.card("helper")).to_have_count(0)
    expect(bob.card("talker")).to_have_count(0)
    expect(ours).to_contain_text(re.compile("bob.*on (laptop|gpu).*One fails"))  # either keeps it
    expect(theirs.get_by_role("group")).to_have_text([re.compile("helper"), re.compile("2. Check")])


def test_an_end_that_the_relay_has_not_heard_of_shows_as_pending(team, office):
    team.call("task_share", name=team.task, role="viewer")
    team.relay.stop()
    try:
        team.laptop.wait_for_relay("disconnected")
        office.button("Share this Task").click()
        office.button("Withdraw", office.dialog.get_by_role("listitem")).click()
        office.button("Withdraw").click()
        expect(office.page.get_by_role("log", name="Updates")).to_contain_text("the relay doesn't know yet")
        warning = office.page.get_by_role("alert").first
        expect(warning).to_contain_text("your other hosts still let it in")
        office.button("Share this Task").click()
        expect(office.dialog.get_by_role("listitem")).to_contain_text("end pending")
    finally:
        team.relay.start()
    expect(office.dialog.get_by_role("listitem")).to_have_count(0)
