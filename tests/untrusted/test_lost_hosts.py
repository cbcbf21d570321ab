"""The two ways back for someone who has lost every host."""

import json


def test_a_backup_of_one_host_takes_the_account_back(world):
    laptop, gpu = world.account("laptop", "gpu")
    laptop.json("backup", backup := world.folder / "backup")
    laptop.json("down")
    later = world.host("later").enroll(gpu.invite())

    new = world.host("new")
    new.json("restore", backup)
    assert (new.json("up")["relay"], new.members) == ("connected", ["gpu", "laptop", "later"])
    new.json("revoke", "gpu", "--invited", "--yes")
    # The lost laptop has these keys too, so the restored host gives way to one with fresh keys.
    token = new.invite()
    fresh = world.host("fresh").enroll(token)
    assert new.json("revoke", "laptop", "--yes")["recorded"]
    new.enroll(fresh.invite())
    laptop.json("up")
    for lost in (laptop, gpu, later):
        lost.wait_for_relay("revoked")
    assert new.members == ["fresh", "new"]


def test_the_operator_removes_the_account_and_gives_a_new_one(world):
    (lost,) = world.account("lost")
    worker = lost.start("worker")
    (account,) = json.loads(world.relay.run("accounts", "--json"))
    world.relay.run("remove", account["id"], "--yes")
    (new,) = world.account("new")
    assert "longwire revoke" in lost.wait_for_problem("account_removed")["message"]
    assert lost.refusal("invite")["code"] == "account_removed"

    # One that turns up again joins the new account, with its agents.
    token = new.invite()
    assert "longwire revoke lost" in lost.refusal("enroll", token, "--yes")["message"]
    assert lost.json("revoke", "lost", "--yes")["recorded"] is False
    lost.restart()
    assert lost.status["relay"] == "revoked"
    lost.enroll(token)
    new.json("send", "worker", "welcome back", "--until", "delivered")
    assert worker.wait_to_hear("welcome back")
