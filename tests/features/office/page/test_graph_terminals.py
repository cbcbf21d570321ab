"""Plain terminals in the graph view."""

from playwright.sync_api import expect

from tests.features.office.page.scene import Scene, hire


def test_a_plain_terminal_is_no_node_of_the_graph(team, office):
    scene = Scene(office)
    team.call("start", name="logs", kind="shell", task=team.task)
    hire(team, "lead")
    expect(office.card("logs")).to_be_visible()
    scene.press("Graph")
    expect(scene.view.locator("[data-agent] .name")).to_have_text(["lead"])
