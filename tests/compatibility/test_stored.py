"""What each release stored opens whole, with today's daemon and relay."""

import json
import time

import psutil
import pytest

from shared import wire
from shared.codec import split
from shared.envelope import read_header, unseal
from shared.keys import Purpose
from shared.roster import Roster
from tests.compatibility.release import ask, lasting, move_ports
from tests.features.office.server.visitor import Visitor
from tests.support import wire_client
from tests.support.direct import sql
from tests.support.hosts import ScriptedAgent
from tests.support.servers import REDIS_VERSIONS, becomes, is_alive, wait_until


def test_old_homes_show_all_that_they_did(release, new_host, nowhere):
    story, laptop, gpu = release.story, new_host("laptop"), new_host("gpu")
    for host in (laptop, gpu):
        release.fill_home(host, nowhere)
        host.restart_with_clock(story["ended_at"] / 1000 + 3600 - time.time())  # an hour after the story
        assert release.changes_on(host, host.name) == []
        assert not (host.home / "set-aside").exists()
    for id in story["bodies"]:
        assert lasting(ask(laptop, "message", {"id": id, "body": True})["body"]) == story["bodies"][id]
    settings = {each["name"]: each["value"] for each in laptop.json("config") if each["source"] == "file"}
    assert settings == story["settings"]

    port = json.loads(sql(laptop.home, "SELECT value FROM meta WHERE key = 'office'")[0][0])["port"]
    with Visitor(
        laptop, link={"url": f"http://127.0.0.1:{port}", "token": story["office_token"]}
    ).page() as page:
        assert story["bodies"].keys() <= page.messages.keys()
        assert any(
            figure and figure["status"] == "working" for figure in page.course("agent", story["worker"])
        )


def test_old_hosts_go_on_where_they_left_off(release, redis, relay, new_host):
    story, laptop, gpu = release.story, new_host("laptop"), new_host("gpu")
    release.fill_redis(redis)
    redis.start(), relay.start()
    for host in (laptop, gpu):
        release.fill_home(host, relay.url)

    laptop.json("up")
    laptop.wait_for_relay("connected")
    laptop.wait_for({"id": story["in_flight"]}, status="unconfirmed")

    # The gpu's agent has lived through the upgrade, in the release's own holder.
    worker = ScriptedAgent(gpu, "worker")
    process = psutil.Process(release.start_holder(gpu, story["worker"], worker.command))
    gpu.json("up")
    for id in story["held"]:
        laptop.wait_for({"id": id}, status="delivered")
        assert lasting(ask(gpu, "message", {"id": id, "body": True})["body"]) == story["bodies"][id]
    worker.wait_to_hear("Held at the relay")

    # New work follows the old: a message in the same lane, and a call.
    laptop.json("send", "worker@gpu", "And one from today", "--as", "lead", "--until", "delivered")
    wait_until(lambda: "from today" in ask(laptop, "read", {"target": "worker@gpu"})["text"], "its screen")
    worker.wait_to_hear("And one from today")
    assert [worker.heard.count(text) for text in ("Held at the relay", "Why shout?")] == [1, 0]
    ask(gpu, "stop", {"target": "worker"})
    wait_until(lambda: not is_alive(process), "the agent to end")
    for host in (laptop, gpu):
        assert not host.look("status")["incidents"] and not (host.home / "set-aside").exists()


def test_an_old_backup_restores_the_host(release, redis, relay, new_host):
    release.fill_redis(redis)
    redis.start(), relay.start()
    laptop = new_host("laptop")
    assert laptop.json("restore", release.folder / "laptop.backup")["host"] == "laptop"
    move_ports(laptop, relay.url)
    laptop.json("up")
    laptop.wait_for_relay("connected")
    becomes(lambda: release.changes_on(laptop, "backup"), [])  # what the gpu published comes from the relay


@pytest.fixture
async def gpu(release, tmp_path):
    """The old host's keys and roster, on a bare client."""
    (tmp_path / "longwire.db").write_bytes((release.folder / "gpu/longwire.db").read_bytes())
    host = wire_client.Host("gpu")
    host.keys = release.keys()["gpu"]
    host.id = host.keys.host_id
    host.roster = Roster(raw for (raw,) in sql(tmp_path, "SELECT entry FROM roster ORDER BY position"))
    yield host
    await host.close()


@pytest.mark.parametrize("server", REDIS_VERSIONS)
async def test_old_data_in_each_redis_gives_a_host_what_was_held_for_it(
    release, redis, relay, gpu, server, monkeypatch
):
    monkeypatch.setenv("TEST_REDIS", server)
    release.fill_redis(redis)
    redis.start(), relay.start()
    await gpu.login(relay.url)
    sender, bodies = release.keys()["laptop"].public, {}

    def held():
        found = [each for each in gpu.link.delivered() if read_header(each)[0].id in release.story["held"]]
        return len(found) == len(release.story["held"]) and found

    for envelope in await wire_client.eventually(held):
        letter = unseal(Purpose.MAIL, envelope, sender=sender, receiver=gpu.keys)
        bodies[read_header(envelope)[0].id] = lasting(bytes(split(letter)[1]).decode())
        assert await gpu.claim(envelope) == wire.ClaimResult.WON
    assert bodies == {id: release.story["bodies"][id] for id in release.story["held"]}
    await gpu.link.ask(wire.Follow("directory"))
    assert (await gpu.link.pushed(wire.Records)).host == sender.host_id
    await wire_client.eventually(lambda: not redis.command("KEYS", "*:departed"))


@pytest.mark.parametrize("source", ["dump", "backup"])
def test_the_operator_finds_the_old_accounts_quotas_and_removals(release, redis, relay, source):
    if source == "dump":
        release.fill_redis(redis)
    redis.start()
    if source == "backup":
        relay.run("restore", release.folder / "relay.backup")
    relay.run("backup", relay.folder / "today")
    then, now = (
        json.loads(path.read_text()) for path in (release.folder / "relay.backup", relay.folder / "today")
    )
    assert then["removed"] and any(account["quota"] for account in then["accounts"].values())
    assert (now["accounts"], now["removed"]) == (then["accounts"], then["removed"])
