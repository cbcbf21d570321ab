"""Enrolling and revoking."""

import http.server
import json
import threading

import pytest
from msgspec.structs import replace

from shared.tokens import format_token, parse_token
from tests.support.servers import Relay, becomes, free_port, wait_until
from tests.support.window import Window


def states(host):
    return {each["name"]: each["state"] for each in host.look("hosts")}


def refusal_of(host, token, *words):
    error = host.refusal("enroll", token, "--yes", *words)
    assert host.json("status")["relay"] == "none"
    return error


def test_a_token_works_however_it_was_pasted(laptop, new_host):
    token, gpu = laptop.invite(), new_host("gpu")
    pasted = f' "{token[:40]}\r\n  {token[40:]}"\n'.encode("utf-16")
    assert gpu.json("enroll", "-", "--name", "gpu", "--yes", input=pasted)["relay"] == "connected"
    assert states(gpu) == states(laptop) == {"laptop": "online", "gpu": "online"}


def test_a_bad_token_is_refused_and_nothing_is_left_half_done(served_relay, new_host):
    signup = served_relay.invite()
    laptop, gpu = new_host("laptop").enroll(signup), new_host("gpu")
    used, brief, good = laptop.invite(), laptop.invite("--expires", "1s"), laptop.invite()
    new_host("build").enroll(used)
    wait_until(lambda: gpu.refusal("enroll", brief)["code"] == "invalid_token", "the invite to expire")
    mistyped = good[:30] + ("a" if good[30] != "a" else "b") + good[31:]
    reasons = {
        "hello": "not a Longwire",
        good[:-9]: "cut",
        mistyped: "mistyped",
        used: "used",
        signup: "used",
    }
    for token, reason in (reasons | {brief: "expired"}).items():
        error = refusal_of(gpu, token, "--name", "gpu")
        assert (error["code"], reason in error["message"]) == ("invalid_token", True), error
    assert refusal_of(gpu, good, "--name", "laptop")["code"] == "name_taken"
    assert refusal_of(gpu, good, "--name", "My GPU")["code"] == "invalid_name"
    assert gpu.refusal("enroll", good, "--name", "gpu")["code"] == "confirmation_required"
    assert laptop.refusal("enroll", good, "--yes")["code"] == "already_enrolled"
    gpu.enroll(good)


def test_a_token_for_the_wrong_place_says_what_is_there(served_relay, host):
    token = parse_token(served_relay.invite())

    def code_at(url, *words):
        return refusal_of(host, format_token(replace(token, url=url)), *words)["code"]

    with http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler) as website:
        threading.Thread(target=website.serve_forever).start()
        try:
            assert code_at(f"ws://127.0.0.1:{website.server_port}") == "not_a_relay"
        finally:
            website.shutdown()
    assert code_at(f"ws://127.0.0.1:{free_port()}") == "relay_unreachable"
    assert code_at("ws://relay.invalid") == "insecure_relay"
    assert code_at(f"wss://127.0.0.1:{free_port()}", "--ca", __file__) == "invalid_ca"
    host.enroll(format_token(token))


def test_of_two_hosts_that_race_for_a_token_one_joins(laptop, new_host):
    token, racers = laptop.invite(), [new_host("one"), new_host("two")]
    for racer in racers:
        racer.json("up")
    running = [racer.spawn("enroll", token, "--name", racer.name, "--yes", "--json") for racer in racers]
    answers = [json.loads(process.communicate()[0]) for process in running]
    assert sorted(answer.get("error", {}).get("code", "") for answer in answers) == ["", "invalid_token"]
    assert len(laptop.json("hosts")) == 2


@pytest.mark.parametrize(("answer", "relay"), [("y", "connected"), ("n", "none")])
def test_a_joining_host_shows_whose_account_it_is_and_asks(laptop, new_host, answer, relay):
    gpu = new_host("gpu")
    with Window(gpu, "enroll", laptop.invite(), "--name", "gpu") as window:
        window.wait_for("[y/N]")
        assert "the account of laptop" in window.text
        window.type(f"{answer}\n")
        window.finish()
    assert gpu.json("status")["relay"] == relay


def test_revoking_ends_mail_both_ways_and_is_for_good(laptop, gpu):
    lead, _ = laptop.start("lead").report("working"), gpu.start("worker").report("working")
    incoming = gpu.json("send", "lead", "from the thief", "--until", "collected")
    collected = laptop.json("send", "worker", "one", "--until", "collected")
    gpu.json("down")
    queued = laptop.json("send", "worker", "two", "--ask")
    assert laptop.refusal("revoke", "gpu")["code"] == "confirmation_required"
    assert laptop.json("revoke", "gpu", "--yes")["state"] == "revoked"
    laptop.wait_for(queued, status="not_delivered", reason="host_revoked")
    laptop.wait_for(collected, status="unconfirmed", reason="host_revoked")
    laptop.wait_for(incoming, status="not_delivered", reason="host_revoked")
    assert any(queued["id"] in notice["body"] for notice in laptop.json("inbox"))
    for target in ("worker", "worker@gpu", "nobody@gpu"):
        assert laptop.refusal("send", target, "hi")["code"] == "host_revoked"
    assert [agent["name"] for agent in laptop.json("list")] == ["lead"]

    gpu.json("up")
    gpu.wait_for_relay("revoked")
    for words in (("send", "lead", "hi"), ("send", "nobody", "hi"), ("read", "lead"), ("invite",)):
        assert gpu.refusal(*words)["code"] == "host_revoked"
    assert gpu.json("send", "worker", "local work goes on")["status"] == "collected"

    gpu.enroll(laptop.invite())
    assert [each["state"] for each in laptop.json("hosts")] == ["online", "revoked", "online"]
    gpu.agent("lead")
    gpu.json("send", "lead", "as a new host")
    lead.report("idle")
    assert "thief" not in lead.wait_to_hear("as a new host")


def test_revoking_holds_at_once_while_the_relay_is_down(served_relay, laptop, gpu, new_host):
    build = new_host("build").enroll(laptop.invite())
    lead = laptop.start("lead")
    build.agent("lead")
    served_relay.stop()
    laptop.wait_for_relay("disconnected")
    assert laptop.json("revoke", "gpu", "--yes")["recorded"] is False
    laptop.kill_daemon()
    served_relay.start()
    gpu.json("send", "lead", "sneaking in", "--until", "queued")
    accomplice = new_host("accomplice").enroll(gpu.invite())
    becomes(lambda: [states(laptop).get(name) for name in ("gpu", "accomplice")], ["revoked"] * 2)
    gpu.wait_for_relay("revoked")
    accomplice.wait_for_relay("revoked")
    becomes(lambda: laptop.look("hosts")[1]["seen_by"], ["laptop", "build"])
    build.json("send", "lead", "honest")
    lead.wait_to_hear("honest")
    assert "sneaking" not in lead.heard


def test_revoking_cancels_invites_and_offers_to_revoke_who_was_invited(laptop, gpu, new_host):
    new_host("guest").enroll(gpu.invite())
    unused = gpu.invite()
    assert laptop.json("revoke", "gpu", "--yes")["invited"] == ["guest"]
    assert states(laptop)["guest"] == "online"
    assert refusal_of(new_host("late"), unused, "--name", "late")["code"] == "invalid_token"
    laptop.json("revoke", "gpu", "--invited", "--yes")
    assert states(laptop) == {"laptop": "online", "gpu": "revoked", "guest": "revoked"}


def test_accounts_on_one_relay_know_nothing_of_each_other(served_relay, laptop, new_host):
    agent = laptop.start("lead").card
    stranger = new_host("stranger").enroll(served_relay.invite())
    assert (stranger.json("list"), list(states(stranger))) == ([], ["stranger"])
    assert stranger.refusal("send", agent["id"], "hi")["code"] == "unknown_agent"


def test_a_relay_with_no_account_of_this_host_and_another_secret_refuses_it(served_relay, laptop, tmp_path):
    served_relay.stop()
    with Relay(tmp_path / "other", listen=served_relay.listen):
        wait_until(lambda: (laptop.look("status")["problem"] or {}).get("code") == "not_allowed", "a refusal")
