"""Tasks, hosts, themes, links and connections, and using the page by keyboard or on a phone."""

import re
import shlex

from playwright.sync_api import expect

from tests.features.office.page.page import PHONE
from tests.features.office.page.team import HOSTILE
from tests.support.servers import free_port

_VIEWS = "#stage"  # their own tests check them


def test_tasks_views_and_themes_are_switched_by_keyboard_and_remembered(team, office):
    team.start("lead")
    page, root = office.page, office.page.locator("html")
    expect(root).to_have_attribute("data-theme", "light")
    page.emulate_media(color_scheme="dark")
    expect(root).to_have_attribute("data-theme", "dark")
    office.button("Theme").press("Enter")
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(root).to_have_attribute("data-theme", "light")
    expect(office.button("Theme")).to_be_focused()
    office.button("Graph").press("Enter")

    office.button(f"Task {team.task}").press("Enter")
    for key in ("End", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(office.dialog.get_by_label("Name")).to_be_focused()
    expect(office.dialog).to_have_css("animation-name", "none")  # these pages ask for reduced motion
    page.keyboard.type(f"{team.task}-new\n")
    expect(page.get_by_text(f"Nobody works on {team.task}-new yet")).to_be_visible()
    assert f"{team.task}-new" in str(team.laptop.json("task", "list"))

    page.reload()
    expect(page.get_by_role("region", name="Graph", exact=True)).to_be_visible()
    expect(root).to_have_attribute("data-theme", "light")
    office.button(f"Task {team.task}-new").click()
    page.get_by_role("menuitemradio", name=f"{team.task} 1 agent").click()
    expect(office.card("lead")).to_be_visible()

    office.button("Hosts").press("Enter")
    expect(page.get_by_role("heading", name="Hosts")).to_be_focused()
    page.keyboard.press("Escape")
    expect(office.button("Hosts")).to_be_focused()


def test_a_host_is_invited_loses_its_daemon_and_its_link_and_is_revoked(team, visit, new_host):
    office = visit(team.link(), permissions=["clipboard-read", "clipboard-write"]).loaded()
    panel, spare = office.open_panel("Hosts"), new_host("spare")
    office.button("Invite a host").click()
    office.button("Copy the command", panel).click()
    expect(office.page.get_by_role("log")).to_contain_text("Copied")
    program, command, token = shlex.split(office.page.evaluate("navigator.clipboard.readText()"))
    assert (program, command) == ("longwire", "enroll")
    spare.enroll(token)
    row = panel.get_by_role("listitem", name="spare")
    expect(row).to_contain_text(re.compile("Online.*invited by laptop"))
    expect(panel.get_by_role("list", name="News")).to_contain_text("spare")

    agent = team.start("lead")
    theirs = visit(team.link("--port", port := free_port(), host=spare)).loaded()
    theirs.tolerate_disconnection()
    warning = theirs.page.get_by_role("alert").first
    theirs.field("lead").fill("Good morning")
    expect(theirs.card("lead")).to_contain_text("Idle")
    spare.kill_daemon()
    expect(warning).to_contain_text("The daemon doesn't answer")
    expect(theirs.card("lead")).to_contain_text("Was idle")
    theirs.field("lead").press("Control+Enter")
    expect(theirs.card("lead")).to_contain_text("Your text is kept")
    spare.json("up")
    theirs.loaded().field("lead").press("Control+Enter")
    agent.wait_to_hear("Good morning")

    office.button("Revoke spare").click()
    office.page.keyboard.press("Enter")  # the focus starts on Cancel
    office.button("Revoke spare").click()
    expect(row).to_contain_text("Online")
    office.button("Revoke", office.dialog).click()
    expect(row).to_contain_text("Revoked")
    expect(warning).to_contain_text("This host has been revoked")

    theirs.tolerate("status of 401")
    spare.json("office", "--stop")
    spare.json("office", "--no-open", "--port", port)
    expect(warning).to_contain_text("This link no longer works")


def test_without_the_relay_other_hosts_show_as_last_heard(team, office):
    team.start("here")
    team.start("there", host=team.gpu)
    expect(office.card("there")).to_contain_text("Idle")
    team.relay.stop()
    try:
        expect(office.page.get_by_role("alert").first).to_contain_text("The relay is out of reach")
        expect(office.card("there")).to_contain_text("Was idle")
        expect(office.card("here")).not_to_contain_text("Was")
    finally:
        team.relay.start()
    expect(office.card("there")).not_to_contain_text("Was")


def test_a_page_that_cannot_connect_says_why_and_what_to_run(team, visit):
    def cut_off(page):
        page.route_web_socket(re.compile("/api/live"), lambda socket: socket.close())
        page.route("**/api/ping", lambda route: route.abort())

    office = visit(team.link(), before=cut_off)
    office.tolerate("net::ERR_|status of 401")
    main = office.page.get_by_role("main")
    expect(main).to_contain_text(re.compile("The daemon doesn't answer.*longwire up"))
    office.page.route("**/api/ping", lambda route: route.continue_(headers={"Authorization": "Bearer old"}))
    expect(main).to_contain_text(re.compile("This link doesn't work.*longwire office"))


def _stage_a_busy_morning(team, tmp_path):
    agent = team.start("lead", "--dialog-while", tmp_path / "dialog")
    team.call("send", HOSTILE, target="lead")
    agent.wait_to_hear("bold")
    agent.json("notify", HOSTILE)
    (tmp_path / "dialog").touch()
    return agent


def test_a_read_only_link_shows_everything_and_no_way_to_change_it(team, visit, tmp_path):
    _stage_a_busy_morning(team, tmp_path)
    office = visit(team.link("--read-only")).loaded()
    page = office.page
    changing = re.compile("Start|Actions|Send|Approve|Deny|Dismiss|Invite|Revoke|Type here")

    def check():
        expect(page.get_by_role("button", name=changing)).to_have_count(0)
        expect(page.get_by_role("textbox", name=re.compile("Message|Answer"))).to_have_count(0)

    expect(page.get_by_role("banner")).to_contain_text("Read-only")
    expect(office.open_panel("Needs you")).to_contain_text("Run this command?")
    check()
    expect(office.open_panel("Hosts")).to_contain_text("gpu")
    check()
    office.button(f"Task {team.task}").click()
    expect(page.get_by_role("menu")).not_to_contain_text("New Task")
    page.keyboard.press("Escape")
    office.button("Open lead").click()
    expect(office.dialog).to_contain_text("Run this command?")
    check()


def test_axe_finds_nothing_in_either_theme(team, office, tmp_path):
    _stage_a_busy_morning(team, tmp_path)
    office.field("lead").fill("a draft")
    office.open_panel("Needs you")
    expect(office.button("Read all")).to_be_enabled()
    office.check_accessibility(exclude=_VIEWS)
    office.page.emulate_media(color_scheme="dark")
    office.select("lead")
    office.check_accessibility(exclude=_VIEWS)
    office.open_panel("Hosts")
    office.check_accessibility(exclude=_VIEWS)
    office.button("Start agent").click()
    office.check_accessibility(exclude=_VIEWS)
    office.page.keyboard.press("Escape")
    office.button("Open lead").click()
    expect(office.dialog).to_contain_text("Run this command?")
    office.check_accessibility(exclude=_VIEWS)


def test_on_a_phone_everything_fits_and_is_a_tap_away(team, visit, tmp_path):
    agent = _stage_a_busy_morning(team, tmp_path)
    office = visit(team.link(), **PHONE).loaded()
    office.check_nothing_overflows()
    office.open_panel("Needs you")
    expect(office.need("lead has a question")).to_contain_text("Run this command?")
    office.check_nothing_overflows()
    office.button("Read all").tap()
    office.button("Approve").tap()
    office.until(lambda: "approved" in agent.events, "the approval")

    office.button("Agents").tap()
    office.select("lead")
    office.details.get_by_role("textbox").fill("From the train")
    office.button("Send", office.details).tap()
    agent.wait_to_hear("From the train")
    office.check_nothing_overflows()
    office.check_accessibility(exclude=_VIEWS)

    office.button("Open agent").tap()
    office.button("Type here").tap()
    expect(office.dialog.get_by_role("status")).to_contain_text("Your keys go to the agent")
    office.page.keyboard.type("by thumb")
    office.button("Enter").tap()
    agent.wait_to_hear("by thumb")
    office.check_nothing_overflows()
