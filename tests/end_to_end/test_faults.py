"""A relay that loses data or lies, and a link that fails."""

import re
import shutil

import pytest
from msgspec.structs import replace

from shared import wire
from shared.envelope import read_header
from tests.support.go_between import Cable, Cut, Meddler
from tests.support.servers import RedisServer, Relay, wait_until

pytestmark = pytest.mark.usefixtures("served_relay")


@pytest.fixture
def between():
    with Meddler() as meddler:
        yield meddler


@pytest.fixture
def store(tmp_path):
    with RedisServer(tmp_path / "store") as server:
        yield server


@pytest.fixture
def served_relay(tmp_path, between, store, relay_args):
    with Relay(tmp_path / "relay", store.url, args=("--public-url", between.url, *relay_args)) as relay:
        between.upstream = relay.listen
        yield relay


def id_of(host):
    return next(each["id"] for each in host.look("hosts") if each["this_host"])


def news(host):
    return [each["code"] for each in host.json("status")["news"]]


def lose_everything(store):
    store.kill()
    shutil.rmtree(store.data)
    store.start()


def test_the_relay_sees_no_text_and_no_agents_name(between, store, laptop, gpu):
    gpu.start("secretagent", "--reply", "secretanswer", flags=("--task", "secrettask"))
    laptop.json("send", "secretagent", "secretquestion", "--ask", "--wait")
    assert "secretquestion" in laptop.json("read", "secretagent")["text"]
    stored = b"".join(path.read_bytes() for path in store.data.rglob("*.aof"))
    for record in (b"".join(between.seen), stored):
        assert id_of(gpu).encode() in record
        assert not re.search(rb"secret(agent|answer|task|question)", record)


def test_a_lost_acknowledgement_makes_no_second_copy(between, laptop, gpu):
    agent, cuts = gpu.start("worker"), [wire.Stored, wire.Claimed]

    def cut_at(answer):
        def rule(frame, blob):
            if isinstance(frame, answer) and answer in cuts:
                cuts.remove(answer)
                raise Cut
            return [(frame, blob)]

        return rule

    between.rules = {id_of(laptop): cut_at(wire.Stored), id_of(gpu): cut_at(wire.Claimed)}
    laptop.json("send", "worker", "only once", "--until", "delivered")
    laptop.json("send", "worker", "and after")
    agent.wait_to_hear("and after")
    assert (cuts, agent.heard.count("only once")) == ([], 1)


def withhold_first_letter(between, receiver):
    withheld = []

    def withhold_first(frame, blob):
        if isinstance(frame, wire.Deliver) and not withheld:
            withheld.append(read_header(blob)[0].id)
            return []
        return [(frame, blob)]

    between.rules = {id_of(receiver): withhold_first}
    return withheld


def test_the_wait_for_an_earlier_message_is_a_stall(between, laptop, gpu):
    gpu.write_settings("stalls.show_after = 0")
    agent = gpu.start("worker")
    withhold_first_letter(between, gpu)
    first, _ = (laptop.json("send", "worker", body) for body in ("first", "second"))
    assert wait_until(lambda: laptop.agent("worker")["stall"], "a stall")["code"] == "earlier_message"
    laptop.json("cancel", first["id"])
    agent.wait_to_hear("second")
    laptop.agent("worker", stall=None)


@pytest.mark.parametrize("relay_args", [("--message-ttl", "5s")], ids=["short life"])
def test_a_withheld_message_holds_up_its_successor_until_it_expires(between, laptop, gpu):
    agent, withheld = gpu.start("worker"), withhold_first_letter(between, gpu)
    first = laptop.json("send", "worker", "first")
    second = laptop.json("send", "worker", "second", "--until", "collected")
    assert (withheld, second["waiting_for"]) == ([first["id"]], "earlier_message")
    agent.wait_to_hear("second")
    laptop.wait_for(first, status="not_delivered", reason="expired")
    assert "first" not in agent.heard


@pytest.mark.parametrize("relay_args", [("--message-ttl", "6s")], ids=["short life"])
def test_a_receipt_that_went_astray_is_repeated_though_nobody_reconnects(between, laptop, gpu):
    agent, withheld = gpu.start("worker"), []

    def withhold(frame, blob):
        if isinstance(frame, wire.Deliver):
            withheld.append(blob)
            return []
        return [(frame, blob)]

    between.rules = {id_of(laptop): withhold}
    message = laptop.json("send", "worker", "hello")
    laptop.wait_for(message, status="collected")
    gpu.wait_for(message, status="delivered")
    wait_until(lambda: len(withheld) > 2, "the answer to its question")
    between.rules = {}
    laptop.wait_for(message, status="delivered")
    assert agent.heard.count("hello") == 1


def test_an_answer_that_a_submission_overtook_does_not_set_it_back(between, laptop, gpu):
    gpu.start("worker")
    gpu.json("down")
    stored, stale = [], []

    def overtake(frame, blob):
        if isinstance(frame, wire.Stored):
            stored.append(frame)
            if len(stored) == 1:
                raise Cut  # so that the next connection both asks after it and submits it
        if isinstance(frame, wire.Fates):
            stale.append((replace(frame, fates=[wire.Fate.UNKNOWN]), blob))
            return stale if len(stored) > 1 else []
        return [(frame, blob), *(stale if isinstance(frame, wire.Stored) and len(stored) == 2 else [])]

    between.rules = {id_of(laptop): overtake}
    for text in ("first", "second"):
        laptop.json("send", "worker", text, "--until", "queued")
        wait_until(lambda: stale, "the answer to its question")
    assert (len(stale), len(stored)) == (1, 3)


def test_a_false_expiry_is_corrected_by_the_receipt_and_reported(between, laptop, gpu):
    gpu.start("worker")
    gpu.json("down")
    message = laptop.json("send", "worker", "hello", "--until", "queued")

    def lie(frame, blob):
        is_fates = isinstance(frame, wire.Fates)
        return [(replace(frame, fates=[wire.Fate.EXPIRED]) if is_fates else frame, blob)]

    between.rules = {id_of(laptop): lie}
    laptop.json("down")
    laptop.wait_for(message, status="not_delivered")
    gpu.json("up")
    laptop.wait_for(message, status="delivered")
    assert "false_expiry" in news(laptop)


def test_a_full_mailbox_rejects_a_send_and_keeps_nothing(between, laptop, gpu):
    laptop.restart_with("from host_agent.operations import relay_wait; relay_wait._RELAY_PATIENCE = 60")
    gpu.start("worker")
    gpu.json("down")

    def refuse(frame, blob):
        is_stored = isinstance(frame, wire.Stored)
        return [(wire.Refusal("mailbox_full", "", ref=frame.ref) if is_stored else frame, blob)]

    between.rules = {id_of(laptop): refuse}
    assert laptop.refusal("send", "worker", "one too many")["code"] == "mailbox_full"
    assert laptop.json("messages") == []


def test_hosts_give_an_empty_redis_back_its_roster_and_mail(store, laptop, gpu, new_host):
    thief = new_host("thief").enroll(laptop.invite())
    thief.json("down")
    laptop.json("revoke", "thief", "--yes")
    agent = gpu.start("worker")
    gpu.json("down")
    message = laptop.json("send", "worker", "survivor", "--until", "queued")
    lose_everything(store)
    gpu.json("up")
    laptop.wait_for(message, status="delivered")
    assert agent.wait_to_hear("survivor")
    thief.json("up")
    thief.wait_for_relay("revoked")


@pytest.mark.parametrize("relay_args", [("--message-ttl", "4s")], ids=["short life"])
@pytest.mark.parametrize(
    ("fault", "status", "exit"),
    [(lambda store: (store.kill(), store.start()), "not_delivered", 3), (lose_everything, "unconfirmed", 4)],
    ids=["restarted", "emptied"],
)
def test_expiry_is_certain_only_if_redis_lost_nothing(store, laptop, gpu, fault, status, exit):
    gpu.start("worker")
    gpu.json("down")
    message = laptop.json("send", "worker", "hello", "--until", "queued")
    fault(store)
    assert laptop.json("message", message["id"], "--wait", exit=exit)["status"] == status


class TestASilentLink:
    @pytest.fixture
    def between(self):
        with Cable() as cable:
            yield cable

    def test_it_reconnects_and_drains_by_itself(self, between, laptop, gpu):
        agent = gpu.start("worker")
        between.go_silent()
        assert laptop.json("send", "worker", "after the sleep")["status"] == "pending"
        laptop.json("send", "worker", "and then", "--until", "delivered", "--timeout", "100")
        agent.wait_to_hear("and then")
        assert agent.heard.count("after the sleep") == 1
