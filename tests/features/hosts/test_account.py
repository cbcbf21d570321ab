"""Hosts of an account: behind a proxy, renamed, reinstalled, and leaving."""

import pytest

from host_agent.features.setup.doctor import relay as relay_checks
from host_agent.link import dial
from tests.support.gateway import NAME, Gateway
from tests.support.programs import faults, findings
from tests.support.servers import Relay, wait_until


@pytest.fixture
def gateway(tmp_path):
    with Gateway(tmp_path) as gateway, Relay(tmp_path / "relay", args=("--public-url", gateway.url)) as relay:
        gateway.relay, gateway.relay_port = relay, int(relay.listen.rpartition(":")[2])
        yield gateway


def test_hosts_meet_through_a_proxy_and_a_private_authority(gateway, bare_host):
    through = {"HTTPS_PROXY": f"me:s3cret@{gateway.proxy}"}
    laptop, token = bare_host("laptop"), gateway.relay.invite("--public-url", gateway.url)

    def refusal(proxy, *words):
        error = laptop.refusal("enroll", token, "--yes", *words, env={"https_proxy": proxy})
        assert "s3cret" not in error["message"]
        return error["code"], error["message"]

    # One daemon all along, which started with no proxy.
    laptop.json("up")
    assert "HTTP 407" in refusal(f"http://you:s3cret@{gateway.proxy}")[1]
    assert refusal(f"socks5://me:s3cret@{gateway.proxy}")[0] == "invalid_proxy"
    assert refusal(through["HTTPS_PROXY"])[0] == "relay_untrusted"
    laptop.env |= through
    laptop.enroll(token, "--ca", gateway.ca)

    tunnels = gateway.tunnels
    gpu = bare_host("gpu", **through, NO_PROXY=f"example.org,{NAME}", SSL_CERT_FILE=str(gateway.ca))
    gpu.enroll(laptop.invite())
    assert tunnels == gateway.tunnels > 1
    agent = gpu.start("worker")
    laptop.json("send", "worker@gpu", "through the tunnel")
    agent.wait_to_hear("through the tunnel")

    found = findings(laptop)
    assert faults(found) == {"agents": "warning"} and "round trip" in found["host gpu"]["detail"]
    assert found["proxy"]["detail"] == f"http://{gateway.proxy}" and "private" in found["tls"]["detail"]
    assert {"relay", "clock", "account"} <= found.keys()
    gateway.relay.stop()
    found = findings(laptop, env={"HTTPS_PROXY": ""})
    assert faults(found) == {"agents": "warning", "relay": "failed", "proxy variables": "warning"}
    assert "s3cret" not in laptop.log + str(found)

    # A revocation that waits for the relay would leave with the host.
    assert not laptop.json("revoke", "gpu", "--yes")["recorded"]
    left = laptop.run("host", "leave", "--yes")
    assert b"`longwire revoke gpu` and `longwire revoke laptop`" in left.stdout + left.stderr


@pytest.mark.parametrize(("ahead", "state"), [(0, "ok"), (120_000, "warning"), (600_000, "failed")])
async def test_doctor_compares_the_clock_with_the_relays(common_relay, monkeypatch, ahead, state):
    true_time = dial.now
    for module in (dial, relay_checks):
        monkeypatch.setattr(module, "now", lambda: true_time() + ahead)
    checks = await relay_checks.probe_relay(relay_checks.Enrollment(common_relay.url, None, b""))
    assert [check["state"] for check in checks if check["name"] == "clock"] == [state]


def test_a_host_is_renamed_then_replaced_and_its_successor_leaves(common_relay, bare_host):
    laptop = bare_host("laptop").enroll(common_relay.quick_invite())
    gpu = bare_host("gpu").enroll(laptop.invite())
    agent = gpu.start("worker")
    laptop.write_settings('hosts.gpu = "none"')

    def hosts():
        return [(host["name"], host["state"]) for host in laptop.look("hosts")]

    assert gpu.refusal("host", "rename", "laptop")["code"] == "name_taken"
    assert gpu.refusal("host", "rename", "a.b")["code"] == "invalid_name"
    assert gpu.json("host", "rename", "tower")["name"] == gpu.look("status")["host"] == "tower"
    wait_until(lambda: ("tower", "online") in hosts(), "the new name")
    assert "is now named tower" in laptop.look("status")["news"][-1]["text"]
    assert laptop.json("send", "worker@tower", "still you?")["to"]["host"] == "tower"
    agent.wait_to_hear("still you?")
    assert laptop.refusal("send", "worker@gpu", "hello")["code"] == "unknown_host"
    refused = gpu.refusal("start", "spy", "--host", "laptop", "--kind", "generic", "--", "/bin/cat")
    assert refused["code"] == "not_allowed"

    assert "is online" in laptop.refusal("invite", "--replace", "tower")["message"]
    gpu.json("down", "--agents")
    wait_until(lambda: ("tower", "offline") in hosts(), "tower to go")
    assert faults(findings(laptop))["host tower"] == "warning"
    assert laptop.refusal("invite", "--replace", "tower")["code"] == "confirmation_required"
    too_long = laptop.refusal("invite", "--replace", "tower", "--expires", "99d", "--yes")
    assert too_long["code"] == "invalid_duration"
    assert ("tower", "offline") in hosts()
    reinstalled = bare_host("reinstalled")
    laptop.invite("--replace", "tower", "--yes")
    token = laptop.invite("--replace", "tower")  # the first was lost, and nothing is left to agree to
    assert reinstalled.json("enroll", token, "--yes")["name"] == "tower"
    wait_until(lambda: hosts()[1:] == [("tower", "revoked"), ("tower", "online")], "the new tower")
    assert "revoked" in findings(gpu)["account"]["detail"]
    refused = reinstalled.refusal("start", "spy", "--host", "laptop", "--kind", "generic", "--", "/bin/cat")
    assert refused["code"] == "not_allowed"

    assert reinstalled.refusal("host", "leave")["code"] == "confirmation_required"
    assert reinstalled.json("host", "leave", "--yes")["recorded"]
    assert reinstalled.refusal("host", "leave", "--yes")["code"] == "not_enrolled"
    wait_until(lambda: hosts()[2] == ("tower", "revoked"), "it to have left")
