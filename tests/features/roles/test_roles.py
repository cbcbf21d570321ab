"""Claiming roles, on hosts that may be apart."""

from tests.support.disks import crash_on_a_disk_that_fills_after


def test_of_two_claims_made_apart_the_first_stands_and_the_loser_is_told(served_relay, laptop, gpu):
    early, late = gpu.start("early"), laptop.start("late")
    served_relay.stop()
    for agent in (early, late):
        assert agent.json("role", "claim", "reviewer")["holder"]["name"] == agent.name
    served_relay.start()
    late.wait_to_hear("You lost the role reviewer: early@gpu")
    for host in (laptop, gpu):
        assert [role["holder"]["name"] for role in host.json("role", "list")] == ["early"]
    assert laptop.agent("early")["roles"] == ["reviewer"]
    assert late.refusal("role", "claim", "reviewer")["code"] == "role_taken"
    assert late.refusal("role", "release", "reviewer")["code"] == "not_allowed"
    laptop.json("role", "release", "reviewer")
    late.json("role", "claim", "reviewer")
    gpu.write_settings("roles.enabled = false")
    assert early.refusal("role", "claim", "tester")["code"] == "not_allowed"


def test_the_loser_is_told_though_the_disk_fills_and_the_daemon_dies(served_relay, laptop, gpu):
    early, late = gpu.start("early"), laptop.start("late")
    has_heard_a_claim = """SELECT 1 FROM events WHERE type = 'role' AND CAST(data AS TEXT) LIKE '%"host"%'"""
    with crash_on_a_disk_that_fills_after(laptop, has_heard_a_claim):
        served_relay.stop()
        for agent in (early, late):
            agent.json("role", "claim", "reviewer")
        served_relay.start()
    late.wait_to_hear("You lost the role reviewer: early@gpu")
    assert len(laptop.json("messages")) == 1


def test_a_role_is_free_once_its_holder_has_been_stopped(host):
    first, second = host.start("first"), host.start("second")
    first.json("role", "claim", "reviewer")
    host.json("stop", "first")
    assert second.json("role", "claim", "reviewer")["holder"]["name"] == "second"
    host.json("resume", "first")
    assert (host.agent("first")["roles"], host.json("messages")) == ([], [])
