"""The office, the graph and the timeline, as a person finds things in them."""

import re
import time
from datetime import datetime

from playwright.sync_api import expect

from tests.features.office.page.crowd import Member, ask
from tests.support.servers import wait_until

# Notes every envelope that takes to the air, as the places that it is drawn at.
_WATCH_FLIGHTS = """() => {
  window.flown = {};
  const look = () => {
    const flights = document.querySelectorAll(".flight");
    if (flights.length) requestAnimationFrame(look);
    for (const flight of flights) {
      const {x, y, width, height} = flight.getBoundingClientRect();
      (flown[flight.dataset.message] ??= []).push([x + width / 2, y + height / 2]);
    }
  };
  new MutationObserver(look).observe(document.querySelector(".sky"), {childList: true});
}"""


def hire(team, name, *options, host=None, parent=None):
    """An idle agent that every host knows."""
    host = host or team.laptop
    wait_until(lambda: team.task in str(ask(host, "task_list")), f"{host.name} to know the Task")
    member = Member(host, name, team.task, *options, parent=parent)
    for each in (team.laptop, team.gpu):
        wait_until(lambda: member.id in str(ask(each, "list")), f"{each.name} to know {name}")  # noqa: B023
    return member


def now():
    """A time that is after all that has happened, and before all that will."""
    moment = time.time()
    wait_until(lambda: time.time() > moment + 0.002, "the clock")
    return moment + 0.001


def contains(box, point):
    return 0 <= point[0] - box["x"] <= box["width"] and 0 <= point[1] - box["y"] <= box["height"]


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


class Scene:
    def __init__(self, office):
        self.office, self.page = office, office.page
        self.view = self.page.get_by_role("application")
        self.timeline = self.page.get_by_role("region", name="Timeline")
        self.slider = self.timeline.get_by_role("slider")
        expect(self.timeline).to_have_attribute("aria-busy", "false")

    def press(self, name):
        self.office.button(name).click()

    def agent(self, name, within=None):
        return (
            (within or self.view)
            .locator("[data-agent]")
            .and_(self.page.get_by_label(re.compile(f"^{name}, ")))
        )

    def floor(self, host):
        return self.view.get_by_role("region", name=re.compile(f"^{host}, "))

    def edge(self, a, b):
        return self.view.get_by_role("button", name=re.compile(f"^({a} and {b}|{b} and {a}), "))

    def pile(self, words):
        return self.view.get_by_role("button", name=words)

    def expect_status(self, name, words):
        expect(self.agent(name)).to_have_accessible_name(re.compile(f"^{name}, {words}"))

    def place(self, name):
        """On the sheet, wherever that has been zoomed and panned to."""
        return self.agent(name).evaluate(
            "(e) => [e.offsetLeft + e.offsetParent.offsetLeft, e.offsetTop + e.offsetParent.offsetTop]"
        )

    @property
    def camera(self):
        """The sheet's x, y and scale."""
        style = self.page.locator(".sheet").evaluate("(sheet) => sheet.style.transform")
        return [float(number) for number in re.findall(r"-?[\d.]+(?:e-?\d+)?", style)]

    def watch_flights(self):
        self.page.evaluate(_WATCH_FLIGHTS)

    def flight_of(self, message):
        """Once it has landed."""
        self.office.until(lambda: self.page.evaluate("(id) => id in flown", message["id"]), "an envelope")
        expect(self.page.locator(f'.flight[data-message="{message["id"]}"]')).to_have_count(0)
        return self.page.evaluate("(id) => flown[id]", message["id"])

    @property
    def moment(self):
        return datetime.fromisoformat(self.timeline.locator("time").get_attribute("datetime")).timestamp()

    def rewind_to(self, moment):
        """Steps back, event by event, to the last one before `moment`."""
        self.slider.press("ArrowLeft")
        while (shown := self.moment) > moment:
            self.page.keyboard.press("ArrowLeft")
            assert self.moment < shown, "the history starts later"
