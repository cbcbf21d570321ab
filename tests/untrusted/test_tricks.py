"""Every trick on every sort of thing that a relay carries. The same two hosts live through them all."""

import re

import pytest

from shared import wire
from shared.errors import LongwireError
from tests.support.servers import wait_until
from tests.untrusted.tricks import TRICKS, Forger, Trick
from tests.untrusted.world import hurry

pytestmark = pytest.mark.parametrize("trick", TRICKS)
FORGERIES = ("alter", "invent")


class Scene:
    def __init__(self, world):
        self.world = world
        self.laptop, self.gpu = world.account("laptop", "gpu")
        self.worker = self.gpu.start("worker")
        self.other = self.gpu.start("other").card["id"]
        self.laptop.agent("other", status="idle")
        self.sent = []

    def play(self, trick, host, shape, forge, **options):
        return Trick(trick, self.world.between, host, shape, forge, **options)

    def send(self, **args):
        self.sent.append(f"<{len(self.sent)}>")
        return self.laptop.send("worker", self.sent[-1], **args)

    @property
    def heard(self):
        return re.findall(r"<\w+>", self.worker.heard)

    def statuses(self, messages):
        return {self.laptop.message(message)["status"] for message in messages}

    def check_mail(self):
        """Whatever came before, the agent has had exactly what was sent, in order."""
        assert self.send(until="delivered")["status"] == "delivered"
        self.worker.wait_to_hear(self.sent[-1])
        assert self.heard == self.sent


@pytest.fixture(scope="module")
def stage(shared_world):
    return Scene(shared_world)


@pytest.fixture
def scene(stage):
    yield stage
    stage.world.be_honest()
    stage.check_mail()
    statuses = stage.laptop.query("SELECT DISTINCT status FROM messages")
    assert statuses == [("delivered",)]
    ever = stage.laptop.query("SELECT data FROM events WHERE type = 'message'")
    assert ever and not any(re.search(b"not_delivered|unconfirmed", data) for (data,) in ever)


def test_no_trick_on_envelopes_adds_repeats_or_reorders_a_message(scene, trick):
    gpu, heard, refused = scene.gpu, scene.heard, scene.gpu.count("refused_envelope")
    forger = Forger(scene.laptop, gpu)
    played = scene.play(trick, gpu, wire.Deliver, lambda *_: forger.letter(scene.worker, "<forged>"))
    messages = [scene.send(until="queued") for _ in range(3)]
    wait_until(lambda: len(played.touched) >= 3, "the envelopes")
    played.let_go()
    if trick in FORGERIES:
        wait_until(lambda: gpu.count("refused_envelope") >= refused + 3, "the refusals")
        assert "refused" in gpu.news
    if trick in (*FORGERIES, "withhold"):
        scene.world.drain(gpu)
        assert (scene.heard, scene.statuses(messages)) == (heard, {"queued"})
        scene.world.reconnect(gpu)


def test_no_trick_on_receipts_gives_a_false_status(scene, trick):
    laptop, refused, messages = scene.laptop, scene.laptop.count("refused_envelope"), []
    forger = Forger(scene.gpu, laptop)
    played = scene.play(trick, laptop, wire.Deliver, lambda *_: forger.receipts(messages))
    for count in range(1, 4):
        messages.append(scene.send(until="queued"))
        scene.worker.wait_to_hear(scene.sent[-1])
        wait_until(lambda count=count: len(played.touched) >= count, "a receipt")
    if trick in FORGERIES:
        wait_until(lambda: laptop.count("refused_envelope") >= refused + 3, "the refusals")
    if trick != "replay":
        assert scene.statuses(messages) == {"queued"}
    played.let_go()
    if trick in (*FORGERIES, "withhold"):
        scene.world.reconnect(laptop)
    wait_until(lambda: scene.statuses(messages) == {"delivered"}, "the true receipts")


def test_no_trick_on_a_call_changes_its_answer_or_runs_it_twice(scene, trick):
    laptop, refused = scene.laptop, scene.laptop.count("refused_call")
    forger = Forger(scene.gpu, laptop)
    laptop.ask("read", target="other")  # so there is an older answer to replay
    for host in (scene.gpu, laptop):
        host.ask("hosts")
    calls = {id for (id,) in scene.gpu.query("SELECT id FROM calls")}
    scene.check_mail()
    played = scene.play(trick, laptop, wire.Packet, lambda _, it: forger.answer(it, {"text": "no"}), limit=1)
    try:
        outcome = scene.sent[-1] in laptop.ask("read", target="worker")["text"]
    except LongwireError as error:
        outcome = error.code
    played.let_go()
    assert outcome == (True if trick == "replay" else "host_unreachable")
    assert (laptop.count("refused_call") > refused) == (trick in FORGERIES)
    assert len(scene.gpu.query("SELECT id FROM calls")) == len(calls) + 1


def test_no_trick_on_feed_records_forges_one_or_brings_back_an_older(scene, trick):
    laptop, refused = scene.laptop, scene.laptop.count("refused_record")

    def listed():
        return next(each["name"] for each in laptop.ask("list") if each["id"] == scene.other)

    def records():
        return sum(record.key == scene.other for page, _ in played.touched for record in page.records)

    forger, card = Forger(scene.gpu, laptop), {"id": scene.other, "name": "forged"}
    played = scene.play(trick, laptop, wire.Records, lambda page, _: forger.records(page, card))
    for name in ("first", "last"):
        before = records()
        scene.gpu.ask("rename", target=scene.other, name=name)
        wait_until(lambda before=before: records() > before, "the record")
        scene.gpu.ask("hosts")
    laptop.ask("hosts")
    played.let_go()
    scene.world.drain(laptop)
    assert (laptop.count("refused_record") > refused) == (trick in FORGERIES)
    if trick in (*FORGERIES, "withhold"):
        assert listed() == "other"
        scene.world.reconnect(laptop)
    wait_until(lambda: listed() == "last", "the last name")
    scene.gpu.ask("rename", target=scene.other, name="other")
    wait_until(lambda: listed() == "other", "its own name")


def test_no_trick_on_roster_entries_adds_a_host_or_goes_unnoticed(scene, trick):
    laptop, gpu, before = scene.laptop, scene.gpu, scene.laptop.entries
    sort = "roster_withheld" if trick == "withhold" else "relay_misbehaved"
    seen, forger = laptop.count(sort), Forger(gpu, laptop)
    played = scene.play(trick, laptop, wire.Entries, lambda page, _: forger.newcomer(page))
    for count in (1, 2):
        gpu.ask("invite")
        wait_until(lambda count=count: len(played.touched) >= count, "the entry")
    if trick != "replay":
        assert laptop.entries == before
    played.let_go()
    if trick != "replay":
        wait_until(lambda: laptop.count(sort) > seen, sort)
        assert sort in laptop.news
    if trick == "withhold":
        scene.world.reconnect(laptop)
    wait_until(lambda: hurry(laptop) or laptop.entries == gpu.entries, "the true entries")
    assert (laptop.members, len(laptop.entries)) == (["gpu", "laptop"], len(before) + 2)
