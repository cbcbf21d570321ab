"""The office's page, as a person finds things on it."""

import json
import re
from pathlib import Path

from playwright.sync_api import expect

from tests.support.servers import PATIENCE

DESKTOP = {"viewport": {"width": 1360, "height": 860}, "reduced_motion": "reduce"}
PHONE = {"viewport": {"width": 375, "height": 740}, "has_touch": True, "is_mobile": True}
_AXE = Path(__file__).parents[4] / "web/node_modules/axe-core/axe.min.js"
# The browser logs every answer that isn't 2xx, and an operation's refusal is such an answer.
_REFUSAL = r"status of 4\d\d .* at \S+/api/op/"


class Office:
    """`before` is given the page before it loads. `page` is Playwright's."""

    def __init__(self, browser, url, before=None, **options):
        self._context = browser.new_context(**DESKTOP | options)
        self._context.set_default_timeout(PATIENCE * 1000)
        self._errors, self._tolerated = [], [_REFUSAL]
        self.page = self._context.new_page()
        self.page.on("console", self._logged)
        self.page.on("pageerror", lambda error: self._errors.append(error.stack or error.message))
        self.page.on("dialog", lambda dialog: self._errors.append(f"a script ran: {dialog.message}"))
        if before:
            before(self.page)
        self.page.goto(url)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._context.close()
        errors = [each for each in self._errors if not re.search("|".join(self._tolerated), each)]
        assert not errors, "\n".join(errors)

    def _logged(self, message):
        """Violations of the content security policy come this way too."""
        if message.type == "error":
            self._errors.append(f"{message.text} at {message.location['url']}")

    def tolerate(self, pattern):
        self._tolerated.append(pattern)

    def tolerate_disconnection(self):
        self.tolerate(r"net::ERR_|WebSocket connection to")

    def loaded(self):
        expect(self.page.get_by_role("banner")).to_contain_text(re.compile("Connected|This host only"))
        return self

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True)

    def card(self, name):
        return self.page.get_by_role("article", name=name, exact=True)

    def field(self, name):
        return self.card(name).get_by_role("textbox")

    @property
    def dialog(self):
        return self.page.get_by_role("dialog").last

    @property
    def details(self):
        return self.page.get_by_role("complementary", name="Details")

    @property
    def messages(self):
        return self.details.get_by_role("list", name="Messages").get_by_role("listitem")

    def select(self, name):
        self.button(name, self.card(name)).click()

    def act(self, name, action):
        self.button(f"Actions for {name}").click()
        self.page.get_by_role("menuitem", name=action).click()

    def open_panel(self, name):
        self.page.get_by_role("button", name=re.compile(f"^{name}")).click()
        return self.page.get_by_role("complementary", name=name)

    def need(self, headline):
        return self.page.get_by_role("listitem", name=headline)

    def until(self, condition, what):
        """As `wait_until`, but the page's events and routes are served meanwhile."""
        for _ in range(int(PATIENCE * 20)):
            if result := condition():
                return result
            self.page.wait_for_timeout(50)
        raise AssertionError(f"gave up waiting for {what}")

    def let_it_draw(self):
        self.page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def check_accessibility(self, exclude=None):
        if not self.page.evaluate("'axe' in window"):
            assert _AXE.exists(), "Run `npm ci` in web/."
            self.page.evaluate(_AXE.read_text())
        run = "(exclude) => axe.run({exclude}, {resultTypes: ['violations'], preload: false})"
        found = self.page.evaluate(run, [exclude] if exclude else [])["violations"]
        faults = [(each["id"], each["nodes"][0]) for each in found]
        assert not faults, "\n".join(f"{id}: {node['html']}\n{node['failureSummary']}" for id, node in faults)

    def check_nothing_overflows(self):
        wide = self.page.evaluate(
            """[...document.querySelectorAll('html, header, dialog, .panel-body, .transcript')]
                .filter((each) => each.scrollWidth > each.clientWidth + 1).map((each) => each.className)"""
        )
        assert wide == []


class Tap:
    """Sits on the page's live connection, to add frames that would take too long to stage."""

    def __call__(self, page):
        page.route_web_socket(re.compile("/api/live"), self._connect)

    def _connect(self, socket):
        self._socket = socket
        socket.connect_to_server()

    def send(self, **frame):
        self._socket.send(json.dumps(frame))
