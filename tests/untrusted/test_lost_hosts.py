"""The two ways back for someone who has lost every host."""

from shared.roster import Roster
from tests.support.servers import becomes


def test_a_backup_of_one_host_takes_the_account_back(world):
    laptop, gpu = world.account("laptop", "gpu")
    laptop.json("backup", backup := world.folder / "backup")
    laptop.json("down")
    unused = gpu.invite()

    new = world.host("new")
    new.json("restore", backup)
    new.json("up")
    becomes(lambda: (new.status["relay"], new.entries), ("connected", gpu.entries))
    new.json("revoke", "gpu", "--invited", "--yes")
    # The lost laptop has these keys too, so the restored host gives way to one with fresh keys.
    fresh = world.host("fresh").enroll(new.invite())
    assert fresh.json("revoke", "laptop", "--yes")["recorded"]
    new.wait_for_relay("revoked")
    assert new.refusal("enroll", unused, "--yes")["code"] == "invalid_token"
    new.enroll(fresh.invite())
    laptop.json("up")
    for lost in (laptop, gpu):
        lost.wait_for_relay("revoked")
    assert new.members == ["fresh", "new"]


def test_the_operator_removes_the_account_and_gives_a_new_one(world):
    (lost,) = world.account("lost")
    worker = lost.start("worker")
    world.relay.run("remove", Roster(lost.entries).account[:8], "--yes")
    (new,) = world.account("new")
    assert "longwire revoke" in lost.wait_for_problem("account_removed")["message"]
    assert lost.refusal("invite")["code"] == "account_removed"

    # One that turns up again joins the new account, with its agents.
    token = new.invite()
    assert "longwire host leave" in lost.refusal("enroll", token, "--yes")["message"]
    assert lost.json("host", "leave", "--yes")["recorded"] is False
    assert lost.status["relay"] == "revoked"
    lost.enroll(token)
    new.agent("worker")
    new.json("send", "worker", "welcome back", "--until", "delivered")
    assert worker.wait_to_hear("welcome back")
