"""The tree of cards: what they show, the message field, and the actions."""

import re
import shlex

import psutil
from playwright.sync_api import expect

from tests.features.office.page.page import Tap
from tests.support.hosts import ScriptedAgent
from tests.support.projects import git
from tests.support.servers import is_alive


def test_cards_show_who_works_where_and_under_whom(team, office):
    project = team.laptop.work / team.task
    project.mkdir()
    git(project, "init")
    git(project, "commit", "--allow-empty", "-m", "Begin")
    lead = team.start("lead", flags=("--cwd", project))
    team.start("trainer", host=team.gpu)
    lead.json("role", "claim", "planner")
    child = ScriptedAgent(team.laptop, "parser").command
    flags = ("--kind", "generic", "--name", "parser", "--worktree", "--branch", "fix/<b>parser</b>")
    lead.json("delegate", "Fix the parser", *flags, "--", *child, cwd=project)

    expect(office.card("lead")).to_contain_text(re.compile("=lead.*(Idle|Done).*generic.*laptop.*planner"))
    expect(office.card("trainer")).to_contain_text("gpu")
    family = office.page.get_by_role("listitem").filter(has=office.card("lead"))
    expect(family.get_by_role("article", name="parser")).to_contain_text("fix/<b>parser</b>")

    office.button("1 agent under lead").click()
    expect(office.card("parser")).to_be_hidden()
    office.page.get_by_label("Filter agents").fill("fix/")
    expect(office.page.get_by_role("article").get_by_role("heading")).to_have_text(["lead", "parser"])
    office.page.get_by_label("Filter agents").fill("gpu")
    expect(office.page.get_by_role("article").get_by_role("heading")).to_have_text(["trainer"])

    office.page.get_by_label("Filter agents").fill("")
    lead.json("report", "working")
    expect(office.card("lead")).to_contain_text("Working")


def test_a_draft_outlasts_updates_and_failures_and_is_sent_once(team, office):
    agent = team.start("reviewer", "--reply", "Fine by me", host=team.gpu)
    field, page = office.field("reviewer"), office.page
    field.fill("first line")
    field.press("Enter")
    page.keyboard.type("second")
    team.call("rename", target="reviewer", name="critic")
    field = office.field("critic")
    expect(field).to_be_focused()
    page.reload()
    expect(field).to_have_value("first line\nsecond")
    assert agent.prompts == []

    # The daemon takes the message, and its answer is lost.
    office.tolerate_disconnection()
    page.route("**/api/op/send", lambda route: (route.fetch(), route.abort()), times=1)
    field.press("Control+Enter")
    expect(office.card("critic").get_by_role("alert")).to_contain_text("It may have gone out")
    assert "from a person" in agent.wait_to_hear("first line\nsecond")
    page.reload()
    field.press("Control+Enter")
    expect(field).to_have_value("")

    # A second press sends nothing, and what is typed meanwhile stays.
    slow = []
    page.route("**/api/op/send", lambda route: slow.append(route))
    field.fill("Is it sound?")
    office.card("critic").get_by_label("Ask for a reply").check()
    field.press("Meta+Enter")
    field.press("Meta+Enter")
    page.keyboard.type(" And next")
    office.until(lambda: slow, "the request")[0].continue_()
    expect(field).to_have_value("And next")
    assert "longwire reply" in agent.wait_to_hear("Is it sound?")
    assert (len(slow), len(agent.prompts)) == (1, 2)
    office.open_panel("Needs you")
    expect(office.need("critic replied")).to_contain_text("Fine by me")

    team.call("stop", target="critic")
    expect(office.card("critic")).to_contain_text("Exited")
    page.unroute("**/api/op/send")
    field.press("Control+Enter")
    expect(office.card("critic").get_by_role("alert")).to_contain_text("stopped")
    expect(field).to_have_value("And next")


def test_an_agent_is_started_renamed_hidden_stopped_resumed_and_archived(team, office):
    agent, dialog = ScriptedAgent(team.gpu, "fresh"), office.dialog
    expect(office.page.get_by_text(f"Nobody works on {team.task} yet")).to_be_visible()
    office.button("Start the first agent").click()
    dialog.get_by_label("Name").fill("<b>Fresh</b>")
    dialog.get_by_label("Kind").select_option("generic")
    dialog.get_by_label("Host").select_option("gpu")
    dialog.get_by_label("Folder").fill("~/work")
    dialog.get_by_label("Command").fill(shlex.join(agent.command))
    dialog.get_by_label("First prompt").fill("Look around")
    office.button("Start", dialog).click()
    expect(dialog.get_by_role("alert")).to_contain_text("<b>Fresh</b>")
    dialog.get_by_label("Name").fill("fresh")
    office.button("Start", dialog).click()
    expect(dialog).to_be_hidden()
    agent.wait_to_hear("Look around")
    assert team.gpu.agent("fresh")["task"] == team.task

    longest = "w" * 32
    office.act("fresh", "Rename")
    dialog.get_by_label("Name").fill(longest)
    office.page.keyboard.press("Enter")
    expect(office.button(f"Actions for {longest}")).to_be_focused()
    office.check_nothing_overflows()

    office.act(longest, "Scope and visibility")
    dialog.get_by_label("Scope").select_option("task")
    dialog.get_by_label("Visibility").select_option("hidden")
    office.button("Save").click()
    expect(office.card(longest)).to_contain_text("Hidden")
    assert team.gpu.agent(longest)["scope"] == "task"

    office.act(longest, "Stop")
    expect(office.button("Cancel")).to_be_focused()
    office.button("Stop", dialog).click()
    expect(office.card(longest)).to_contain_text("Takes no messages: it has been stopped")
    office.act(longest, "Resume")
    expect(office.card(longest)).to_contain_text("Idle")

    office.act(longest, "Archive")
    office.button("Archive", dialog).click()
    expect(office.page.get_by_role("article")).to_have_count(0)
    office.button("Show 1 archived agent").click()
    expect(office.page.get_by_role("article")).to_contain_text("Archived")


def test_a_card_names_what_its_agent_left_running_until_that_is_ended(team, office):
    script = "(nohup sleep 120 >/dev/null &); echo ready; exec cat"
    team.gpu.json("start", "trainer", "--task", team.task, "--kind", "generic", "--", "sh", "-c", script)
    dialog = office.page.get_by_role("dialog")
    office.act("trainer", "Stop")
    office.button("Stop", dialog).click()
    expect(office.card("trainer")).to_contain_text("It left running: sleep (pid")
    training = psutil.Process(team.gpu.agent("trainer")["left_running"][0]["pid"])

    office.act("trainer", "End what it left")
    office.button("End", dialog).click()
    expect(office.card("trainer")).not_to_contain_text("left running")
    assert not is_alive(training)


def test_a_hundred_agents_fold_and_thousands_of_messages_come_a_page_at_a_time(team, visit):
    lead = team.start("lead").card["id"]
    team.call("send", "the real one", target=lead)
    with team.live() as live:
        agent = live.state["agents"][lead]
        message = live.until(lambda: [each for each in live.messages.values() if each["to"]["id"] == lead])[0]
    office = visit(team.link(), before=(tap := Tap())).loaded()
    children = [agent | {"id": f"{n:032x}", "name": f"child{n}", "parent": lead} for n in range(99)]
    children[7] |= {"status": "blocked", "host": "nowhere"}
    sent = message["steps"][-1]
    notes = [
        message
        | {"id": f"{n:032x}", "preview": f"note {n}", "steps": [sent | {"time": sent["time"] - 5000 + n}]}
        for n in range(4000)
    ]
    tap.send(type="state", agents={each["id"]: each for each in children})
    tap.send(type="history", messages=notes, changes=[], complete=True)

    cards = office.page.locator("article")
    expect(cards).to_have_count(100)
    office.page.get_by_label("Filter agents").fill("blocked")
    expect(cards.get_by_role("heading")).to_have_text(["lead", "child7"])
    office.page.get_by_label("Filter agents").fill("")
    office.page.get_by_label("Collapse all").click()
    expect(cards).to_have_count(1)

    office.select("lead")
    expect(office.details).to_contain_text("4,001 messages")
    expect(office.messages).to_have_count(40)
    expect(office.messages.first).to_contain_text("the real one")
    office.details.get_by_text("Show older").scroll_into_view_if_needed()
    expect(office.messages).to_have_count(80)
    expect(office.messages.last).to_contain_text("note 3921")
