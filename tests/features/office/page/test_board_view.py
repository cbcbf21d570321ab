from playwright.sync_api import expect

from tests.features.office.page.page import PHONE
from tests.features.office.page.team import HOSTILE
from tests.support.servers import becomes, wait_until


class Board:
    """The Board view, and what the daemon has stored of it."""

    def __init__(self, office, team):
        self.office, self.page, self._team = office, office.page, team
        office.button("Board").click()

    def item(self, name):
        return self.page.get_by_role("group", name=name, exact=True)

    def call(self, operation, body="", **args):
        return self._team.call(operation, body, task=self._team.task, **args)

    def stored(self, name, *fields):
        item = next(item for item in self.call("board_show")["items"] if item["name"] == name)
        return tuple(item[field] for field in fields)

    def lines(self):
        return {(line["source"]["name"], line["target"]["name"]) for line in self.call("board_show")["lines"]}

    def fill(self, action, **fields):
        for label, text in fields.items():
            self.office.dialog.get_by_label(label, exact=True).fill(text)
        self.office.button(action, self.office.dialog).click()
        expect(self.page.get_by_role("dialog")).to_have_count(0)

    def choose(self, name, choice):
        self.office.button(f"Options for {name}").click()
        self.page.get_by_role("menuitem", name=choice).click()

    def drag(self, handle, onto=None, by=(0, 0)):
        handle.hover()
        box = (onto or handle).bounding_box()
        self.page.mouse.down()
        self.page.mouse.move(
            box["x"] + box["width"] / 2 + by[0], box["y"] + box["height"] / 2 + by[1], steps=2
        )
        self.page.mouse.up()


def test_a_person_lays_out_the_board_and_sees_an_agent_do_so(team, office):
    board = Board(office, team)
    expect(board.page.get_by_text("Nothing is on the board")).to_be_visible()
    worker = team.start("worker", host=team.gpu)
    agent, plan, specs = map(board.item, ("agent worker", "note plan", "group specs"))
    expect(agent).to_contain_text("gpu")
    office.button("Add a note").click()
    board.fill("Add", Name="plan", Text=HOSTILE)
    expect(plan).to_contain_text(HOSTILE)
    office.button("Add a group").click()
    board.fill("Add", Name="specs")
    office.until(lambda: board.stored("specs", "x") != (None,), "the group to be placed")

    worker.json("board", "arrange", "--put", "specs=0,0", "--put", "plan=0,250", "--put", "worker=450,40")
    expect(plan).to_have_css("translate", "0px 250px")
    board.drag(plan, onto=specs)
    office.until(lambda: board.stored("plan", "group") == board.stored("specs", "id"), "the drop")
    board.drag(plan.locator(".item-corner"), by=(40, 20))
    office.until(lambda: board.stored("plan", "width", "height") == (300, 200), "the new size")
    plan.hover()
    board.drag(office.button("Draw a line from plan"), onto=agent)
    office.until(lambda: board.lines() == {("plan", "worker")}, "the line")
    becomes(lambda: [source["text"] for source in worker.json("context")], [HOSTILE])

    for key in ("ArrowDown", "ArrowDown", "ArrowLeft", "Shift+ArrowRight"):
        agent.press(key)
    office.until(lambda: board.stored("worker", "x", "y", "width") == (430, 80, 240), "the keys to count")
    board.choose("specs", "Lines…")
    office.dialog.get_by_label("A new line to").select_option(label="worker (agent)")
    office.button("Draw").click()
    expect(office.dialog.get_by_role("listitem")).to_have_count(1)
    board.page.keyboard.press("Escape")
    board.choose("plan", "Lines…")
    office.button("Remove the line from plan to worker", office.dialog).click()
    office.until(lambda: board.lines() == {("specs", "worker")}, "the lines to change")
    board.page.keyboard.press("Escape")
    office.check_accessibility()

    office.button("Arrange").click()
    office.until(lambda: board.stored("worker", "x", "y") != (430, 80), "the arrangement")
    office.button("Undo arranging").click()
    office.until(lambda: board.stored("worker", "x", "y") == (430, 80), "its undoing")
    board.page.get_by_role("application").focus()
    for key in ["+"] + ["ArrowRight"] * 12:
        board.page.keyboard.press(key)
    expect(plan).not_to_be_in_viewport()
    office.button("Fit").click()
    expect(plan).to_be_in_viewport(ratio=1)
    specs.press("Delete")
    board.fill("Delete")
    expect(specs).to_have_count(0)
    expect(plan).to_be_visible()

    office.button("Add a terminal").click()
    office.dialog.get_by_label("Host").select_option("gpu")
    board.fill("Add", Name="logs")
    board.item("terminal logs").press("Enter")
    expect(board.page.locator(".xterm")).to_be_visible()


def test_no_edit_of_a_note_is_lost_to_another(team, office):
    def elsewhere(*words):
        return team.gpu.json("note", *words, "--task", team.task)

    board = Board(office, team)
    plan, text = board.item("note plan"), office.dialog.get_by_label("Text")
    board.call("note_add", "one\ntwo\nthree", name="plan")
    expect(plan).to_contain_text("three")
    plan.dblclick()
    text.fill("ONE\nmine\nthree")
    elsewhere("edit", "plan", "one\ntheirs\nthree\nfour")
    expect(office.dialog).to_contain_text("changed it meanwhile, on gpu")
    board.page.reload()
    expect(plan).to_contain_text("theirs")
    plan.press("Enter")
    expect(text).to_have_value("ONE\nmine\nthree")
    board.fill("Save")
    merged = board.call("note_show", name="plan")["text"]
    assert sorted(merged.split()) == ["ONE", "four", "mine", "theirs", "three"]
    expect(plan).to_contain_text(merged)

    plan.press("Enter")
    text.fill("still needed")
    elsewhere("delete", "plan")
    expect(office.dialog).to_contain_text("deleted meanwhile")
    board.fill("Save")
    expect(plan).to_contain_text("still needed")
    assert wait_until(lambda: elsewhere("list"), "the note to return")[0]["text"] == "still needed"

    team.relay.stop()
    try:
        elsewhere("edit", "plan", "said the gpu")
        plan.press("Enter")
        board.fill("Save", Text="said the laptop")
    finally:
        team.relay.start()
    for version in ("said the gpu", "said the laptop"):
        expect(plan).to_contain_text(version)


def test_a_person_gives_and_takes_a_line_to_a_device_and_a_guest_only_looks(team, office, visit):
    team.call("start", name="logs", kind="shell", task=team.task)
    expect(office.card("logs")).to_be_visible()
    expect(office.page.get_by_text("0 agents · this host")).to_be_visible()
    expect(office.page.locator(".desk")).to_have_count(0)
    board = Board(office, team)
    office.button("Devices").click()
    office.button("Register").click()
    office.dialog.get_by_label("Host").select_option("gpu")
    board.fill("Register", Name="web", Command="true 'a word'")
    web = board.page.get_by_role("region", name="web")
    expect(web).to_contain_text("gpu")
    office.button("Give a line…").click()
    board.fill("Give the line")
    expect(web.get_by_role("listitem")).to_contain_text("logs")
    assert [agent["name"] for agent in board.call("device_list")[0]["agents"]] == ["logs"]

    board.call("note_add", "Read me", name="plan")
    guest = Board(visit(team.link("--read-only"), **PHONE).loaded(), team)
    expect(guest.item("note plan")).to_contain_text("Read me")
    guest.office.check_nothing_overflows()
    controls = guest.page.get_by_role("region", name="Board").get_by_role("button")
    assert {each.get_attribute("aria-label") for each in controls.all()} == {
        "Devices", "Zoom in", "Zoom out", "Fit", "Open plan", "Open web", "Open logs"
    }  # fmt: skip

    office.button("Take the line from logs").click()
    expect(web).to_contain_text("No agent has a line")
    assert board.lines() == set()
    office.button("Remove web").click()
    board.fill("Remove")
    expect(guest.item("device web")).to_have_count(0)
