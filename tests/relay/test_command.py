"""`longwire-relay` as an operator meets it."""

import json
import signal
import socket
import subprocess

import psutil
import pytest

from shared import wire
from shared.tokens import format_token, parse_token
from tests.support.servers import (
    RedisServer,
    Relay,
    free_port,
    is_alive,
    program,
    relay_environment,
    wait_until,
)


def failed_start(tmp_path, *args, **env):
    words = [program("longwire-relay"), "serve", "--listen", "127.0.0.1:0", "--data", tmp_path / "relay-data"]
    done = subprocess.run(
        [*words, *args, "--json"], env=relay_environment(**env), capture_output=True, text=True
    )
    assert done.returncode == 1 and "Traceback" not in done.stderr
    return json.loads(done.stdout)["error"]


def redis_of(relay):
    [found] = [child for child in psutil.Process(relay.process.pid).children() if is_alive(child)]
    return found


@pytest.mark.parametrize(
    ("words", "saying"),
    [
        (["launch"], "--help"),
        (["invite", "--listen", "127.0.0.1:0"], "--help"),
        (["serve", "--listen", "8470"], "HOST:PORT"),
        (["serve", "--listen", "localhost:99999"], "HOST:PORT"),
        (["serve", "--message-ttl", "soon"], "not a duration"),
        (["serve", "--message-ttl", "0"], "more than 0"),
        (["serve", "--message-ttl", "31d"], "at most 30d"),
        (["serve", "--public-url", "relay.example.com"], "wss://"),
        (["serve", "--redis", "hunter2@localhost"], "redis://"),
        (["serve", "--redis", "redis://:hunter2@localhost:port"], "redis://"),
        (["serve", "--trusted-proxies", "nginx"], "networks"),
        (["invite", "--data", ""], "empty"),
    ],
)
def test_wrong_usage_gets_one_line_and_64(command, words, saying):
    status, out, err = command(*words)
    assert (status, out, err.count("\n")) == (64, "", 1) and saying in err and "hunter2" not in err
    status, out, err = command(*words, "--json")
    assert (status, err) == (64, "") and saying in json.loads(out)["error"]["message"]


def test_a_bad_variable_is_named(command, monkeypatch):
    monkeypatch.setenv("LONGWIRE_RELAY_OPEN_SIGNUP", "maybe")
    assert command("serve")[2].startswith("LONGWIRE_RELAY_OPEN_SIGNUP: ")


def test_the_secret_is_private_and_long_enough(command, tmp_path, monkeypatch):
    command("invite")
    assert (tmp_path / "data/secret").stat().st_mode & 0o077 == 0
    (tmp_path / "file").touch()
    assert "Give another as --data" in command("invite", "--data", tmp_path / "file")[2]
    monkeypatch.setenv("LONGWIRE_RELAY_SECRET", "short")
    assert command("invite")[:2] == (1, "")


def test_an_invites_url_comes_from_the_first_source_that_has_one(
    command, relay, redis_server, tmp_path, monkeypatch
):
    def url(*args):
        status, out, _ = command("invite", *args)
        assert status == 0 and out == format_token(parse_token(out)) + "\n"
        return parse_token(out).url

    on_redis = ("--redis", redis_server.url)
    assert url() == "ws://127.0.0.1:8470"
    assert "another secret" in command("invite", *on_redis)[2]
    assert "Can't use Redis" in command("invite", "--redis", f"redis://127.0.0.1:{free_port()}")[2]
    monkeypatch.setenv("LONGWIRE_RELAY_SECRET", (relay.data / "secret").read_text().strip())
    assert url(*on_redis) == url("--data", relay.data) == relay.url
    (tmp_path / "data/public-url").write_text("wss://recorded.example\n")
    assert url(*on_redis) == "wss://recorded.example"
    monkeypatch.setenv("LONGWIRE_RELAY_PUBLIC_URL", "https://variable.example/")
    assert url(*on_redis) == "wss://variable.example"
    assert url("--public-url", "wss://flag.example") == "wss://flag.example"
    assert list(json.loads(command("invite", "--json")[1])) == ["token"]


def test_a_start_that_cannot_work_says_why(tmp_path, start):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        error = failed_start(tmp_path, "--listen", f"127.0.0.1:{taken.getsockname()[1]}")
    assert error["code"] == "cannot_listen"
    assert "install redis" in failed_start(tmp_path, PATH=str(tmp_path))["message"]
    locked = start(RedisServer(tmp_path, "--requirepass", "hunter2"))
    assert failed_start(tmp_path, "--redis", locked.url)["code"] == "redis_refused"
    start(Relay(tmp_path))
    assert failed_start(tmp_path)["code"] == "already_running"


def test_the_relay_waits_for_its_redis_and_warns_of_its_settings(tmp_path, start):
    store = RedisServer(tmp_path, "--requirepass", "hunter2", "--maxmemory-policy", "allkeys-lru")
    relay = start(Relay(tmp_path, f"redis://:hunter2@127.0.0.1:{store.port}/3"))
    assert (relay.get("/healthz")[0], relay.get("/readyz")[0]) == (200, 503)
    start(store)
    relay.wait_until_ready()
    assert "noeviction" in relay.log and "hunter2" not in relay.log


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
async def test_the_private_redis_ends_with_the_relay_and_keeps_its_data(tmp_path, start, world, number):
    relay = start(Relay(tmp_path / ("a long name, " * 12)))
    laptop, gpu = await world.account(relay, "laptop", "gpu")
    envelope, epoch, private = await laptop.send(gpu), laptop.welcome.epoch, redis_of(relay)
    relay.process.send_signal(number)
    reason = await gpu.link.ended()
    await laptop.link.ended()
    if number != signal.SIGKILL:
        assert "shutting down" in reason.message and relay.process.wait() == 0 and not is_alive(private)
    relay.process.wait()
    relay.start()
    assert not is_alive(private)
    assert (await gpu.login()).epoch == epoch and gpu.link.delivered() == [envelope]
    if number != signal.SIGKILL:
        assert gpu.link.all(wire.Presence)[0].hosts[laptop.id].session is None


async def test_a_private_redis_that_dies_is_started_again(tmp_path, start, world):
    relay = start(Relay(tmp_path))
    [laptop] = await world.account(relay, "laptop")
    epoch = laptop.welcome.epoch
    redis_of(relay).kill()
    await laptop.link.ended()
    relay.wait_until_ready()
    assert (await laptop.login()).epoch == epoch


async def test_the_epoch_of_a_private_redis_can_be_rotated_while_it_runs_or_not(tmp_path, start, world):
    relay = start(Relay(tmp_path))
    [laptop] = await world.account(relay, "laptop")
    epochs = {laptop.welcome.epoch}
    relay.run("rotate-epoch")
    epochs.add((await laptop.login()).epoch)
    await laptop.close()
    relay.stop()
    relay.run("rotate-epoch")
    relay.start()
    assert len(epochs | {(await laptop.login()).epoch}) == 3


async def test_sign_up_is_closed_unless_opened(tmp_path, start, world, relay):
    assert relay.get("/signup")[0] == 404
    opened = start(Relay(tmp_path, args=["--open-signup", "--message-ttl", "90"]))
    host = world.host()
    assert isinstance(
        await host.create(parse_token(json.loads(opened.get("/signup")[1])["token"])), wire.Admitted
    )
    assert host.link.hello.message_ttl == 90_000


async def test_metrics_and_logs_show_the_work_and_no_secret(tmp_path, start, world):
    relay = start(Relay(tmp_path))
    laptop, gpu = await world.account(relay, "laptop", "gpu")
    claimed, waiting = await laptop.send(gpu), await laptop.send(gpu)
    await gpu.claim(claimed)
    wait_until(lambda: f"queued_bytes {len(waiting)}.0" in relay.get("/metrics")[1], "a sweep")
    metrics = relay.get("/metrics")[1]
    for line in (
        "sessions 2.0",
        "queued_envelopes 1.0",
        'envelopes_total{outcome="stored"} 2.0',
        'envelopes_total{outcome="claimed"} 1.0',
        'request_seconds_count{request="submit"} 2.0',
    ):
        assert f"longwire_relay_{line}\n" in metrics
    assert laptop.roster.account not in metrics
    fields = {name for line in relay.log.splitlines() for name in json.loads(line)}
    assert fields == {"time", "level", "event", "durable", "listen", "url", "account", "host", "address"}
