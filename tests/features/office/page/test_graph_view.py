"""The graph view: nodes, edges, lineage and jobs."""

import re

from playwright.sync_api import expect

from tests.features.office.page.crowd import Member, ask
from tests.features.office.page.scene import Scene, hire, now
from tests.support.team import Child


def test_the_graph_shows_conversations_lineage_jobs_and_outsiders(team, office):
    scene, page = Scene(office), office.page
    lead, doomed = hire(team, "lead"), hire(team, "doomed")
    outsider, _ = (Member(team.laptop, name, "main") for name in ("outsider", "stranger"))
    scene.press("Graph")
    alone = now()
    fixer = Child(team.laptop, "fixer")
    fixer.opened(lead.ask("delegate", "Fix the parser", kind="generic", name="fixer", args=fixer.command))
    for _ in range(4):
        team.call("send", "Carry on", target="lead")
    ask(team.laptop, "configure", target=outsider.id, scope="all")
    outsider.send(lead, "A word from next door")
    doomed.report("blocked")
    lead.send(doomed, "Too late")
    team.call("archive", target="doomed")

    expect(scene.agent("doomed")).to_contain_text("Archived")
    expect(scene.agent("outsider")).to_contain_text("Other task")
    expect(scene.agent("stranger")).to_have_count(0)
    expect(scene.agent("fixer")).to_have_accessible_name(re.compile("child of lead"))
    expect(scene.view.locator(".lineage-line")).to_have_attribute("d", re.compile(r"^M\d"))
    job = scene.view.locator(".job-line")
    expect(job).to_have_text("Open job from lead to fixer: Fix the parser")
    expect(job).to_have_css("stroke-dasharray", "6px, 7px")
    expect(scene.edge("lead", "doomed")).to_have_text("1 of 1 failed")
    expect(scene.edge("lead", "you")).to_have_accessible_name(re.compile("4 messages"))
    thick, thin = (scene.edge("lead", name).locator(".edge-line") for name in ("you", "outsider"))
    assert float(thick.get_attribute("stroke-width")) > float(thin.get_attribute("stroke-width"))
    office.check_accessibility()

    scene.view.press("Tab")
    expect(scene.agent("lead")).to_be_focused()
    page.keyboard.press("Tab")
    expect(scene.edge("lead", "fixer")).to_be_focused()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    expect(scene.edge("lead", "you")).to_have_attribute("aria-pressed", "true")
    expect(office.messages).to_have_count(4)
    scene.edge("lead", "outsider").locator(".edge-count").click()
    expect(office.messages).to_contain_text(["A word from next door"])

    team.call("archive", target="fixer")
    expect(job).to_have_count(0)
    place = scene.place("lead")
    scene.rewind_to(alone)
    expect(scene.view.locator("[data-agent] .name")).to_have_text(["lead", "doomed"])
    expect(scene.agent("doomed")).not_to_contain_text("Archived")
    expect(scene.view.locator(".edge")).to_have_count(0)
    assert scene.place("lead") == place
