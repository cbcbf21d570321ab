"""A relay that sends rubbish, or never stops, or pretends to have an older roster."""

import itertools
import threading

import psutil
import pytest
from msgspec.structs import replace

from shared import limits, wire
from shared.codec import encode, pack
from shared.keys import HostKeys, Purpose
from shared.names import new_id
from tests.support.servers import becomes, wait_until
from tests.untrusted.tricks import flip, recording
from tests.untrusted.world import hurry, wait_to_connect


@pytest.fixture(scope="module")
def hosts(shared_world):
    laptop, gpu = shared_world.account("laptop", "gpu")
    worker = gpu.start("worker")
    laptop.agent("worker")
    laptop.send("worker", "recorded", until="delivered")
    return laptop, gpu, worker


@pytest.fixture
def world(shared_world):
    return shared_world


@pytest.fixture
def gpu(world, hosts):
    """Afterwards it works as before, and the relay has not crowded its news."""
    laptop, gpu, worker = hosts
    yield gpu
    world.be_honest()
    wait_to_connect(gpu)
    laptop.send("worker", marker := new_id(), until="delivered")
    worker.wait_to_hear(marker)
    assert worker.heard.count("recorded") == 1
    assert len(gpu.news) < 12
    assert "Traceback" not in gpu.log


def json_frame(text):
    return len(text).to_bytes(4) + text.encode()


RUBBISH = {
    "empty": b"",
    "text": "hello",
    "cut short": b"\0\0\1\0{",
    "no json": json_frame("{{{{"),
    "deep": json_frame('{"t":"ok","x":' + "[" * 100_000 + "]" * 100_000 + "}"),
    "wrong type": json_frame('{"t":"presence","hosts":7}'),
    "oversized": bytes(5 * limits.MAX_FRAME),
    "no header": pack(wire.Deliver(transfer=1), b"x"),
    "long epoch": pack(wire.Stored("e" * 100_000, 1, True)),
    "gap in the roster": pack(wire.Entries(500, [b"x"])),
    "another first entry": pack(wire.Entries(0, [b"x"])),
}


@pytest.mark.parametrize("name", RUBBISH)
def test_a_bad_frame_ends_the_connection_and_is_reported(world, gpu, name):
    before = gpu.count("relay_misbehaved")
    world.between.push(gpu.id, [RUBBISH[name]]).result()
    wait_until(lambda: gpu.count("relay_misbehaved") > before, "the report")
    assert gpu.news.count("relay_misbehaved") == 1


def test_a_frame_that_is_out_of_place_is_skipped(world, hosts, gpu):
    logins = world.between.logins[gpu.id]
    frames = [
        json_frame('{"t":"later"}'),
        (wire.Ok(ref=10**9), b""),
        (wire.Chunk(77), b"x"),
        (wire.Records("directory", new_id(), [wire.Record("end", b"")], 0), b""),
        (wire.Records("directory", gpu.id, [wire.Record(f"grant:{gpu.id}", b"")], 0), b""),
        (wire.Presence({hosts[0].id: wire.HostPresence(2**53), new_id(): wire.HostPresence(0, "x")}), b""),
    ]
    world.between.push(gpu.id, frames).result()
    world.drain(gpu)
    assert (gpu.members, world.between.logins[gpu.id]) == (["gpu", "laptop"], logins)
    world.reconnect(gpu)


def test_a_flood_fills_neither_memory_nor_the_news_nor_the_log_nor_the_database(world, gpu):
    """It also answers no request, so that nothing which the flood starts can end."""
    daemon, enough = psutil.Process(gpu.status["pid"]), threading.Event()
    _, genuine = recording(world.between, gpu.id, wire.Deliver)[0]
    padded = [(wire.Deliver(), genuine + bytes(200_000)), (wire.Packet(), genuine + bytes(300_000))]
    varied = [(wire.Deliver(), flip(genuine, at)) for at in range(4, 100, 12)]
    world.drain(gpu)

    def footprint():
        return len(gpu.log), gpu.query("SELECT count(*) FROM events")[0][0]

    before, memory, refused = footprint(), daemon.memory_info().rss, gpu.count("refused_call")
    world.between.rules[gpu.id] = lambda *_: []
    flood = itertools.cycle([*padded, *varied, *[(wire.Deliver(), genuine)] * 3])
    pushing = world.between.push(gpu.id, itertools.takewhile(lambda _: not enough.is_set(), flood))
    try:
        wait_until(lambda: gpu.count("refused_call") > refused + 300, "150 MB to be refused")
        assert daemon.memory_info().rss < memory + 50 * limits.MIB
    finally:
        enough.set()
        pushing.result()
        world.be_honest()
        world.reconnect(gpu)
    log, events = footprint()
    assert log < before[0] + 1000 and events < before[1] + 10


def test_an_old_roster_brings_no_revoked_host_back(world, hosts, gpu):
    laptop, old = hosts[0], gpu.entries
    thief = world.host("thief").enroll(laptop.invite())
    thief.agent("worker")
    world.unplug(gpu)
    thief.send("worker", "from the thief", until="queued")
    stolen = [wire.read_request(data)[1] for data in world.between.seen if b'"t":"submit"' in data[:40]][-1]
    laptop.revoke("thief")
    world.plug_in(gpu)
    wait_to_connect(gpu)
    becomes(lambda: gpu.entries, known := laptop.entries)

    def pretend(frame, blob):
        if isinstance(frame, wire.Welcome):
            return [(wire.Entries(0, old), b""), (frame, blob), (wire.Deliver(), stolen)]
        return [(frame, blob)]

    world.between.rules[gpu.id] = pretend
    world.reconnect(gpu)
    world.drain(gpu)
    assert (gpu.entries, gpu.members) == (known, ["gpu", "laptop"])
    assert gpu.query(f"SELECT id FROM messages WHERE sender LIKE '{thief.id}%'") == []


@pytest.mark.parametrize("code", ["roster_forked", "host_revoked"])
def test_the_relays_word_alone_makes_no_fork_and_no_revocation(world, gpu, code):
    def spoil_first_login(frame, blob):
        is_first = isinstance(frame, wire.Login) and frame.head.length
        return [(replace(frame, signature=b"") if is_first else frame, blob)]

    def give_reason(frame, blob):
        return [(replace(frame, code=code) if isinstance(frame, wire.Refusal) else frame, blob)]

    world.between.requests[gpu.id], world.between.rules[gpu.id] = spoil_first_login, give_reason
    world.between.cut(gpu.id)
    wait_until(lambda: hurry(gpu) or (gpu.status["problem"] or {}).get("code") == "relay_misbehaved", "it")
    assert gpu.refusal("repair", "--keep", "relay", "--yes")["code"] == "relay_misbehaved"


def test_the_relays_words_are_quoted_as_its_own(world, gpu):
    def refuse(frame, blob):
        refusal = wire.Refusal("no", "Run\n`rm -r ~`.", ref=frame.ref)
        return [(refusal if isinstance(frame, wire.Welcome) else frame, blob)]

    world.between.rules[gpu.id] = refuse
    world.between.cut(gpu.id)
    wait_until(lambda: hurry(gpu) or (gpu.status["problem"] or {}).get("code") == "no", "the refusal")
    assert gpu.status["problem"]["message"] == "The relay turned this host away, saying 'Run `rm -r ~`.'"


@pytest.fixture(scope="module")
def newcomer(shared_world):
    return shared_world.host("newcomer")


@pytest.mark.parametrize(
    ("versions", "advice"),
    [({"protocol": 3, "oldest_protocol": 2}, "Upgrade this host."), ({"protocol": 0}, "Upgrade the relay.")],
)
def test_a_protocol_mismatch_says_which_side_to_upgrade(world, hosts, gpu, newcomer, versions, advice):
    token = hosts[0].invite()
    world.between.rules[None] = lambda hello, blob: [(replace(hello, **versions), blob)]
    world.between.cut(gpu.id)
    wait_until(lambda: hurry(gpu) or advice in (gpu.status["problem"] or {}).get("message", ""), advice)
    assert advice in gpu.run("status").stdout.decode()
    error = newcomer.refusal("enroll", token, "--yes")
    assert (error["code"], error["message"].endswith(advice)) == ("protocol_mismatch", True)


def test_a_newer_roster_entry_keeps_a_host_off_the_relay_and_asks_for_an_upgrade(world, gpu):
    known, text = gpu.entries, encode({"v": 2, "type": "host_revoked"})
    newer = wire.Entries(len(known), [HostKeys.generate().signer.sign(Purpose.ROSTER, text) + text])

    def add_it(frame, blob):
        return [(newer, b""), (frame, blob)] if isinstance(frame, wire.Welcome) else [(frame, blob)]

    def problem():
        hurry(gpu)
        return gpu.status["problem"] or {}

    world.between.rules[gpu.id] = add_it
    world.between.push(gpu.id, [(newer, b"")]).result()
    becomes(lambda: problem().get("code"), "protocol_mismatch")
    assert "written to this account's roster. Upgrade this host." in gpu.run("status").stdout.decode()
    assert gpu.entries == known


def test_hosts_that_seem_to_come_and_go_without_end_are_cut_off(world, hosts):
    laptop, gpu, _ = hosts
    flapping = ((wire.Presence({gpu.id: wire.HostPresence(0, new_id())}), b"") for _ in range(100_000))
    world.between.push(laptop.id, flapping).result()
    wait_until(lambda: laptop.count("relay_misbehaved"), "the report")
    assert laptop.query("SELECT count(*) FROM events WHERE type = 'host'")[0][0] < 1200
    wait_until(lambda: laptop.ask("hosts")[1]["state"] == "online", "it to recover")
    laptop.restart()  # for the other tests, which would find its allowance spent
