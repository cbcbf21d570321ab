"""One relay and two real hosts, through all that an operator may meet. Then nothing secret is in any log."""

import base64
import json
import re
import shutil

import redis
from prometheus_client.parser import text_string_to_metric_families

from shared.tokens import format_token, parse_token
from tests.support.servers import RedisServer, Relay, wait_until

PASSWORD = "hunter2-for-redis"
BODY = "the confidential plan"


def measured(relay):
    families = text_string_to_metric_families(relay.get("/metrics")[1])
    return {
        " ".join(
            [sample.name.removeprefix("longwire_relay_"), *reversed(sample.labels.values())]
        ): sample.value
        for family in families
        for sample in family.samples
    }


def spellings(secret):
    if isinstance(secret, str):
        return [secret]
    return [secret.hex(), base64.b64encode(secret).decode().rstrip("="), repr(secret)[2:-1]]


def test_mail_flows_through_an_operators_troubles_and_no_secret_is_logged(tmp_path, start, new_host, command):
    store = start(RedisServer(tmp_path, "--requirepass", PASSWORD))
    url = f"redis://:{PASSWORD}@127.0.0.1:{store.port}"
    relay, laptop, gpu = start(Relay(tmp_path, url)), new_host("laptop"), new_host("gpu")

    def tell_redis(*words):
        with redis.Redis.from_url(url, protocol=2) as client:
            client.execute_command(*words)

    def operate(*words):
        status, out, err = command(*words, "--data", relay.data, "--redis", url)
        assert status == 0, err
        return out

    def send(number, *flags):
        return laptop.json("send", "coder@gpu", f"{BODY} {number}", *flags)

    def take_gpu_offline():
        gpu.json("down")
        wait_until(lambda: measured(relay)["sessions"] == 1, "gpu to leave")

    # Enrollment, with tokens that are used and forged.
    signup = operate("invite").strip()
    invite = laptop.enroll(signup).invite()
    forged = format_token(type(parse_token(signup))(relay.url, bytes(16), bytes(38)))
    for token in (signup, forged):
        assert gpu.refusal("enroll", token, "--yes")["code"] == "invalid_token"
    agent = gpu.enroll(invite).start("coder")
    relay.get(f"/v1/connect?token={invite}")
    laptop.agent("coder")
    send(1, "--until", "delivered")
    take_gpu_offline()
    second = send(2, "--until", "queued")
    wait_until(lambda: measured(relay)["queue_age_seconds"] > 0, "a sweep")
    [account] = json.loads(operate("accounts", "--json"))
    wait_until(lambda: measured(relay)["queued_bytes"] == account["bytes"], "a sweep")
    now = measured(relay)
    expected = {
        "accounts": 1,
        "connections": 1,
        "redis_up": 1,
        "epochs_total": 1,
    }
    expected |= {
        "requests_total create ok": 1,
        "requests_total create invalid_token": 2,
        "requests_total join ok": 1,
    }
    assert {name: now[name] for name in expected} == expected
    assert now["disconnects_total closed"] >= 1 and now["envelopes_total expired"] == 0
    assert now["queued_envelopes"] == account["messages"] >= 1
    assert now["envelopes_total stored"] - now["envelopes_total claimed"] == account["messages"]
    assert now["wait_seconds_count"] == now["envelopes_total claimed"] >= 2
    assert (
        now["request_seconds_count submit"] == now["requests_total submit ok"]
        and now["request_seconds_sum submit"]
    )

    # Redis is full: what waits is collected and receipted, and what is new waits at its sender.
    tell_redis("CONFIG", "SET", "maxmemory", 1)
    gpu.json("up")
    laptop.wait_for(second, status="delivered")
    third = send(3)
    wait_until(lambda: measured(relay).get("requests_total submit retry"), "the refusal")
    assert laptop.message(third)["status"] == "pending"
    tell_redis("CONFIG", "SET", "maxmemory", 0)
    laptop.wait_for(third, status="delivered")

    # Redis is lost while a message waits, and the operator restores a backup.
    take_gpu_offline()
    fourth = send(4, "--until", "queued")
    operate("backup", tmp_path / "backup")
    exposed = relay.get("/metrics")[1]
    relay.stop()
    store.kill()
    shutil.rmtree(store.data)
    store.start()
    operate("restore", tmp_path / "backup")
    relay.start()
    gpu.json("up")
    laptop.wait_for(fourth, status="delivered")
    agent.wait_to_hear(f"{BODY} 4")
    assert re.findall(rf"{BODY} (\d)", agent.heard) == ["1", "2", "3", "4"]
    assert measured(relay)["epochs_total"] == 1 and "roster restored" not in relay.log

    # A host can be revoked while Redis is full, and the others are told when the account is removed.
    tell_redis("CONFIG", "SET", "maxmemory", 1)
    laptop.json("revoke", "gpu", "--yes")
    gpu.wait_for_relay("revoked")
    tell_redis("CONFIG", "SET", "maxmemory", 0)
    operate("remove", account["id"], "--yes")
    wait_until(lambda: b"removed this account" in laptop.run("status").stdout, "the news")

    exposed += relay.get("/metrics")[1]
    assert account["id"] not in exposed
    assert all({"time", "level", "event"} <= json.loads(line).keys() for line in relay.log.splitlines())
    secrets = [BODY, BODY.encode(), PASSWORD, (relay.data / "secret").read_text().strip(), signup, invite]
    secrets += [parse_token(signup).ticket, parse_token(invite).seed, agent.token]
    for host in (laptop, gpu):
        seeds = re.findall(r'"([\w+/]{43}=)"', (host.home / "keys.json").read_text())
        assert len(seeds) >= 2
        secrets += map(base64.b64decode, seeds)
    for text in (exposed, relay.log, laptop.log, gpu.log, (tmp_path / "backup").read_text()):
        assert text and not [each for secret in secrets for each in spellings(secret) if each in text]


def test_a_password_that_redis_repeats_is_not_shown(tmp_path, start, command):
    store = start(RedisServer(tmp_path, "--rename-command", "AUTH", ""))
    _, _, err = command("accounts", "--redis", f"redis://:{PASSWORD}@127.0.0.1:{store.port}")
    assert "unknown command 'AUTH'" in err and PASSWORD not in err
