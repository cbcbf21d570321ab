"""The timeline: the true past, on this host and on others, and its controls."""

import re

from playwright.sync_api import expect

from tests.features.office.page.crowd import ask
from tests.features.office.page.page import Tap
from tests.features.office.page.scene import Scene, hire, now
from tests.support.servers import wait_until

HOUR = 3_600_000


def test_the_past_survives_a_restart_and_has_what_others_did_meanwhile(team, office):
    scene = Scene(office)
    office.tolerate_disconnection()
    writer, trainer, tuner = (
        hire(team, "writer"),
        *(hire(team, n, host=team.gpu) for n in ("trainer", "tuner")),
    )
    writer.report("blocked")
    writer.ask("role_claim", role="editor")
    scene.expect_status("writer", "Blocked.*editor")
    before = now()
    writer.ask("role_release", role="editor")
    writer.report("working")
    team.call("rename", target="writer", name="author")
    scene.expect_status("author", "Working")

    team.laptop.kill_daemon()
    wait_until(lambda: "offline" in str(ask(team.gpu, "hosts")), "gpu to miss the laptop")
    tuner.report("blocked")
    message = trainer.send(tuner, "While the laptop sleeps")
    meanwhile = now()
    # A status that lasts less than a second is not a stop on the timeline.
    wait_until(lambda: now() > meanwhile + 1, "the message to have waited")
    tuner.report("idle")
    team.gpu.wait_for(message, status="delivered")
    tuner.report("working")
    team.laptop.run("up")
    scene.expect_status("tuner", "Working")
    with team.live() as told:
        told.until(lambda: "delivered" in told.statuses(message))
    office.page.reload()
    scene = Scene(office)

    scene.rewind_to(meanwhile)
    scene.expect_status("tuner", "Blocked")
    expect(scene.floor("laptop")).to_have_accessible_name("laptop, Offline")
    expect(scene.pile("1 message waiting at the gate, on the desk of tuner")).to_be_visible()
    scene.rewind_to(before)
    scene.expect_status("writer", "Blocked.*editor")
    scene.expect_status("tuner", "Idle")
    expect(scene.view.locator(".pile")).to_have_count(0)

    trainer.report("blocked")
    expect(office.page).to_have_title(re.compile(r"^\(1\)"))
    scene.expect_status("trainer", "Idle")
    scene.press("Follow live")
    scene.expect_status("trainer", "Blocked")
    scene.expect_status("author", "Working")


def test_a_night_with_quiet_hours_is_played_paused_and_scrubbed(team, visit):
    """Last night's messages are copies of a real one, as a test can't wait for hours."""
    sender, receiver = hire(team, "sender"), hire(team, "receiver")
    id = sender.send(receiver, until="delivered")["id"]
    with team.live() as told:
        told.until(lambda: "delivered" in told.statuses({"id": id}))
        message, figures = told.messages[id], [told.state["agents"][each.id] for each in (sender, receiver)]
    tap = Tap()
    office = visit(team.link(), before=tap, reduced_motion="no-preference")
    scene, page = Scene(office), office.page
    dusk = message["steps"][0]["time"] - 8 * HOUR
    step = message["steps"][-1]
    tap.send(
        type="history",
        complete=True,
        changes=[{"time": dusk, "type": "agent", "id": each["id"], "value": each} for each in figures],
        messages=[message | {"id": f"at{n}", "steps": [step | {"time": dusk + n * HOUR}]} for n in (0, 5)],
    )
    expect(scene.timeline.locator(".scrubber-lull")).to_have_text(["5 h quiet", "3 h quiet"])

    scene.watch_flights()
    scene.timeline.get_by_label("Speed").select_option("2")
    scene.press("Play")
    expect(office.button("Follow live")).to_have_attribute("aria-pressed", "false")
    office.until(lambda: scene.moment > dusk / 1000 + 60, "the replay to pass through the quiet")
    scene.press("Pause")
    assert "at0" in page.evaluate("flown")
    paused = scene.moment
    office.let_it_draw()
    assert scene.moment == paused

    box = scene.slider.bounding_box()
    page.mouse.move(box["x"] + box["width"] * 0.6, box["y"] + 10)
    page.mouse.down()
    assert scene.moment > dusk / 1000 + 5 * 3600
    page.mouse.move(box["x"], box["y"] + 10)
    page.mouse.up()
    assert scene.moment == dusk / 1000
    expect(scene.slider).to_have_attribute("aria-valuetext", re.compile(r"^\d+:\d\d:\d\d"))
    expect(page.locator(".flight")).to_have_attribute("data-message", "at0")
    scene.press("Graph")
    expect(page.locator(".flight")).to_have_attribute("data-message", "at0")
    expect(scene.edge("sender", "receiver")).to_have_text("1")

    scene.timeline.get_by_label("Speed").select_option("64")
    scene.slider.press("Space")
    expect(office.button("Follow live")).to_have_attribute("aria-pressed", "true")
    expect(scene.edge("sender", "receiver")).to_have_text("3")
