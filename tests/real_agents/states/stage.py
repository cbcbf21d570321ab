"""One real agent on one host, reached in one way, for a test to put into some state."""

import itertools
import time
from contextlib import ExitStack, contextmanager

from tests.real_agents.script import Script
from tests.real_agents.world import World
from tests.support.direct import sql
from tests.support.hosts import Host
from tests.support.mock_model import MockModel, Say
from tests.support.namespaces import Network
from tests.support.projects import toml
from tests.support.window import Window

NAME = "worker"
KEY_GAP = 0.3
OPENING = "The main conversation begins."


class Stage(World):
    """Until `start`, a state may add to `settings`, `flags` and `args`."""

    def __init__(self, gestures, way, host, model, network):
        super().__init__(gestures.kind, host, host, model, network)
        self.gestures, self.way, self.host = gestures, way, host
        self.alerts_file = host.folder / "alerts"
        self.settings = {
            "notify_command": f"cat >> {self.alerts_file}",
            "stalls": {"show_after": "1s", "alert_after": "2s"},
            "jobs": {"retry_pauses": ["1s", "1s"]},
            "kinds": {self.kind: {}},
        }
        self.flags, self.args = list(gestures.flags), []
        self.remembers = None  # what only the main conversation has in its history
        self._numbers = itertools.count(1)

    def start(self, *, converse=True):
        self.write_settings()
        self.host.json("start", NAME, "--kind", self.kind, *self.flags, "--", *self.args)
        self.until_ready(NAME)
        if converse:
            self.converse(NAME, OPENING)
            self.remembers = OPENING
            found = self.until_ready(NAME)
            assert found["way"] == ("channel" if self.way == "channel" else "typing"), found["why"]

    def converse(self, name, text):
        """`send --wait` would give up at a slow first turn, since stalls show so soon here."""
        self.host.wait_for(self.host.json("send", name, text), status="delivered")
        self.until_ready(name)
        [turn] = (turn for turn in self.model.turns if text in turn.text)
        return turn

    def write_settings(self):
        self.host.write_settings("".join(f"{key} = {toml(value)}\n" for key, value in self.settings.items()))

    # What a person does

    def press(self, *keys):
        self.host.json("keys", NAME, *keys)

    def enter(self, line):
        """Type a line at its prompt, and send it."""
        self.press(*line)
        self.until_shown(line)
        self.until_still()
        self.press("enter")

    @contextmanager
    def attached(self, size=(100, 30)):
        with Window(self.host, "attach", NAME, size=size) as window:
            self.until(lambda: window.text.strip(), "the attached screen")
            yield window

    def send(self, body, *flags, sender=None):
        """The message starts with a text of its own, which is its `cue`."""
        cue = f"Cue {next(self._numbers)}."
        sent = (sender or self.host).json("send", NAME, "-", *flags, input=f"{cue} {body}".encode())
        return sent | {"cue": cue}

    def begin_turn(self, *actions):
        """Have the model do these. Returns its scene."""
        scene = self.script.on(cue := f"Scene {next(self._numbers)}.", *actions)
        self.host.json("send", NAME, cue)
        self.heard(cue)
        return scene

    def begin_thinking(self, then=None):
        """Leave the agent waiting for its model, until what this returns is released."""
        self.begin_turn(thinking := self.script.pause(then or Say("thought through")))
        return thinking

    # What shows

    @property
    def screen(self):
        return self.host.look("read", target=NAME, lines=45, peek=True)["text"]

    @property
    def submissions(self):
        return sql(self.host.home, "SELECT id FROM submissions")

    def until_shown(self, text):
        self.until(lambda: text in self.screen, f"{text!r} on its screen")

    def until_still(self):
        """Some agents take an Enter straight after other keys for part of a paste."""
        self.until(lambda: self.host.look("explain", target=NAME)["waiting_for"] != "typing", "a pause")
        time.sleep(KEY_GAP)  # nothing shows that an agent has stopped counting keys as one burst

    def times_heard(self, cue):
        """In the model's latest request that has it, which holds the whole conversation."""
        return next((turn.seen.count(cue) for turn in reversed(self.model.turns) if cue in turn.seen), 0)

    def assert_arrives(self, message):
        """In the main conversation, and once."""
        cue = message["cue"]
        turn = self.until(lambda: next((t for t in self.model.turns if cue in t.seen), None), repr(cue))
        assert (self.remembers or "") in turn.seen, "it went into another conversation"
        self.until(lambda: self.host.message(message)["status"] == "delivered", "its receipt")
        return turn

    def assert_waits(self, message, *reasons):
        """For one of these reasons, with the person told unless that is a running turn."""
        self.until(lambda: self.host.message(message)["waiting_for"] in reasons, f"a wait for {reasons}")
        if reasons != ("working",):
            self.until(lambda: NAME in str(self.host.json("recap")["needs_you"]), "the recap to say so")
        assert self.host.message(message)["status"] == "collected"
        assert not self.times_heard(message["cue"])

    def until_alerted(self, text):
        self.until(lambda: self.alerts_file.exists() and text in self.alerts_file.read_text(), "an alert")


@contextmanager
def open_stage(gestures, way, folder):
    with ExitStack() as stack:
        network = stack.enter_context(Network())
        host = Host(folder, "solo", prefix=network.add_host())
        model = stack.enter_context(MockModel(network.address))
        model.script = Script()
        stack.callback(model.script.close)
        stage = Stage(gestures, way, host, model, network)
        stage.install(host)
        stack.callback(host.close)
        gestures.take_way(stage)
        yield stage
