"""The office view: floors, cabins, poses, envelopes, layouts and the camera."""

import math
import re

from playwright.sync_api import expect

from tests.features.office.page.page import PHONE
from tests.features.office.page.scene import Scene, centre, contains, hire

# Counts what the page asks to be woken for.
COUNT_WAKEUPS = """
window.wakeups = 0;
window.pause = ((wait) => (time) => new Promise((resolve) => wait(resolve, time)))(setTimeout.bind(window));
for (const name of ["requestAnimationFrame", "setTimeout", "setInterval"]) {
  const schedule = window[name].bind(window);
  window[name] = (callback, ...rest) => schedule((...args) => (wakeups++, callback(...args)), ...rest);
}
"""

# What the canvas of people has behind an element. It is shrunk, as all of it would be slow to pass.
PIXELS_UNDER = """(element) => {
  const canvas = document.querySelector("canvas.sprites");
  const [part, whole] = [element, canvas].map((each) => each.getBoundingClientRect());
  const area = [part.x - whole.x, part.y - whole.y, part.width, part.height];
  const copy = new OffscreenCanvas(16, 16).getContext("2d");
  copy.drawImage(canvas, ...area.map((length) => length * canvas.width / whole.width), 0, 0, 16, 16);
  return [...copy.getImageData(0, 0, 16, 16).data];
}"""


def test_teams_sit_in_cabins_on_their_own_hosts_floors_and_keep_their_seats(team, office):
    scene = Scene(office)
    lead = hire(team, "lead")
    child = hire(team, "child", parent=lead)
    hire(team, "grandchild", parent=child)
    hire(team, "remote", host=team.gpu, parent=lead)

    cabin = scene.floor("laptop").get_by_role("group", name="Cabin of lead")
    expect(cabin.locator(".name")).to_have_text(["lead", "child", "grandchild"])
    expect(cabin.locator("[data-seat=pod] .name")).to_have_text(["child", "grandchild"])
    expect(cabin.locator(".lineage")).to_have_text(["child"])
    guests = scene.floor("gpu").get_by_role("group", name="Cabin of lead@laptop")
    expect(guests).to_contain_text(re.compile("with lead@laptop.*remote"))
    expect(scene.agent("remote")).to_have_accessible_name(re.compile("gpu, generic, child of lead@laptop"))

    places = {name: scene.place(name) for name in ("lead", "child", "grandchild", "remote")}
    team.call("archive", target="grandchild")
    expect(scene.agent("grandchild")).to_have_count(0)
    hire(team, "heir", parent=lead)
    hire(team, "solo")
    expect(scene.agent("solo", scene.view.get_by_role("group", name="Cabin of solo"))).to_be_visible()
    places["heir"] = places.pop("grandchild")
    assert {name: scene.place(name) for name in places} == places

    scene.view.press("Tab")
    expect(scene.agent("lead")).to_be_focused()
    for key, name in (("ArrowRight", "child"), ("ArrowDown", "remote")):
        office.page.keyboard.press(key)
        expect(scene.agent(name)).to_be_focused()
    office.page.keyboard.press("Enter")
    expect(scene.agent("remote")).to_have_attribute("aria-pressed", "true")
    expect(office.details).to_contain_text("remote")
    scene.agent("solo").dblclick()
    expect(office.dialog).to_contain_text("solo")


def test_each_status_has_its_own_pose_sign_and_word(team, office):
    scene, drawings, signs = Scene(office), {}, {}

    def see(name, word):
        scene.expect_status(name, word)
        expect(scene.agent(name).locator(".plate")).to_contain_text(word)
        office.let_it_draw()
        drawings[word] = scene.agent(name).evaluate(PIXELS_UNDER)
        assert any(drawings[word])
        signs[word] = scene.agent(name).locator(".sign path").get_attribute("d")

    actor = hire(team, "actor")
    see("actor", "Idle")
    for status, word in (("blocked", "Blocked"), ("working", "Working")):
        actor.report(status)
        see("actor", word)
    team.call("stop", target="actor")
    see("actor", "Exited")
    chat = team.start_chat("chat")
    for body, word in (("DO say hello", "Done"), ("DO limit", "Paused")):
        team.call("send", body, target=chat.name)
        see("chat", word)
    hire(team, "fragile", "--exit-after", "1")
    team.call("send", "Hello", target="fragile")
    see("fragile", "Crashed")
    scene.slider.press("Home")
    see("actor", "Starting")
    assert len(set(map(bytes, drawings.values()))) == len(set(signs.values())) == 8

    scene.press("Key")
    key = office.page.get_by_role("region", name="Key to the signals")
    for words in (*signs, "Queued for its host", "Waiting at the gate", "Not delivered"):
        expect(key).to_contain_text(words)


def test_envelopes_fly_between_desks_and_then_the_page_rests(team, visit):
    sender, receiver = hire(team, "sender"), hire(team, "receiver")
    office = visit(
        team.link(), before=lambda page: page.add_init_script(COUNT_WAKEUPS), reduced_motion="no-preference"
    )
    scene, page = Scene(office), office.page
    sender.report("working")
    scene.watch_flights()
    start, end = (centre(scene.agent(name)) for name in ("sender", "receiver"))
    path = scene.flight_of(sender.send(receiver))
    assert math.dist(path[0], start) < math.dist(path[0], end)
    assert path[0][0] < path[-1][0]

    scene.expect_status("sender", "Working")
    rest = "async () => { const before = wakeups; await pause(500); return wakeups === before }"
    office.until(lambda: page.evaluate(rest), "half a second without a frame or a timer")
    assert page.evaluate("document.getAnimations().length") == 0

    page.emulate_media(reduced_motion="reduce")
    office.let_it_draw()  # a page hears of it with its next frame
    path = scene.flight_of(team.call("send", "From the roof", target="receiver"))
    assert all(contains(scene.agent("receiver").bounding_box(), point) for point in path)


def test_envelopes_wait_at_the_door_of_a_dark_floor_then_at_the_gate(team, office):
    scene = Scene(office)
    hire(team, "trainer", host=team.gpu).report("blocked")
    scene.expect_status("trainer", "Blocked")
    darkness = scene.floor("gpu").locator(".darkness")
    expect(darkness).to_be_hidden()

    team.gpu.run("down")
    expect(scene.floor("gpu")).to_have_accessible_name("gpu, Offline")
    expect(darkness).to_be_visible()
    scene.expect_status("trainer", "Was blocked")
    first, _ = (team.call("send", body, target="trainer") for body in ("one", "two"))
    queue = scene.pile("2 messages queued, at the door of gpu")
    assert contains(scene.floor("gpu").bounding_box(), centre(queue))
    assert centre(queue)[0] < scene.agent("trainer").bounding_box()["x"]

    team.gpu.run("up")
    expect(darkness).to_be_hidden()
    gate = scene.pile("2 messages waiting at the gate, on the desk of trainer")
    assert contains(scene.agent("trainer").bounding_box(), centre(gate))
    expect(queue).to_have_count(0)

    team.call("archive", target="trainer")
    scene.pile("2 messages not delivered, at the door of gpu").click()
    expect(office.messages).to_have_count(2)
    team.call("dismiss", id=first["id"])
    expect(scene.pile("1 message not delivered")).to_be_visible()


def test_the_layout_follows_the_setting_until_one_is_chosen_for_a_task(team, visit, request):
    settings = (team.laptop.home / "config.toml").read_text()
    request.addfinalizer(lambda: team.laptop.write_settings(settings))
    team.laptop.write_settings(settings + '\n[office]\nlayout = "campus"\n')
    hire(team, "tenant")
    office = visit(team.link())
    scene = Scene(office)

    def is_stacked():
        return len({scene.floor(host).bounding_box()["x"] for host in ("laptop", "gpu")}) == 1

    expect(office.button("Campus")).to_have_attribute("aria-pressed", "true")
    assert not is_stacked()
    scene.press("Building")
    office.until(is_stacked, "the floors to be stacked")
    office.page.reload()
    expect(office.button("Building")).to_have_attribute("aria-pressed", "true")
    office.page.get_by_role("button", name=f"Task {team.task}").click()
    office.page.get_by_role("menu").get_by_text("main", exact=True).click()
    expect(office.button("Campus")).to_have_attribute("aria-pressed", "true")


def test_the_view_is_zoomed_and_panned_by_mouse_keys_and_touch(team, visit):
    hire(team, "tenant")
    office = visit(team.link(), **PHONE, color_scheme="dark")
    scene, page = Scene(office), office.page
    expect(scene.agent("tenant")).to_be_visible()
    office.let_it_draw()
    window = scene.view.bounding_box()
    assert contains(window, centre(scene.agent("tenant")))
    fitted = x, y, scale = scene.camera

    def expect_then_fit(is_right):
        office.until(lambda: is_right(*scene.camera), "the view to move")
        scene.view.press("0")
        office.until(lambda: scene.camera == fitted, "the fit")

    scene.press("Zoom in")
    expect_then_fit(lambda _x, _y, k: k > scale)
    scene.view.press("-")
    expect_then_fit(lambda _x, _y, k: k < scale)
    scene.view.press("ArrowDown")
    expect_then_fit(lambda new_x, new_y, _: round(new_x - x) == 0 and new_y < y)
    page.mouse.move(150, 300)
    page.mouse.down()
    page.mouse.move(190, 330)
    page.mouse.up()
    expect_then_fit(lambda new_x, new_y, _: (round(new_x - x), round(new_y - y)) == (40, 30))

    device = page.context.new_cdp_session(page)
    for type, reach in (("touchStart", 30), ("touchMove", 45), ("touchMove", 60), ("touchEnd", None)):
        fingers = [{"x": 180 + side * reach, "y": 300} for side in (-1, 1)] if reach else []
        device.send("Input.dispatchTouchEvent", {"type": type, "touchPoints": fingers})
    office.until(lambda: round(scene.camera[2] / scale, 2) == 2, "the pinch")
    office.button("Fit").tap()
    office.until(lambda: scene.camera == fitted, "the fit")

    # Last, as d3-zoom ends a wheel's gesture by a timer, which would also end a pinch begun just after it.
    page.mouse.wheel(0, -200)
    expect_then_fit(lambda _x, _y, k: k > scale)
    office.check_nothing_overflows()
    office.check_accessibility()
