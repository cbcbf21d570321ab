"""What an editor's altered host can send, and what the owner's host makes of it."""

import json

from host_agent.board.text import Line, Version
from shared.codec import encode
from tests.sharing.test_shared_tasks import TASK, agents, artifacts, ask, becomes, notes, share, write
from tests.support.direct import sql
from tests.support.servers import wait_until


def test_an_editor_changes_only_what_is_in_the_task(common_relay, laptop, new_host):
    desk = new_host("desk").enroll(common_relay.quick_invite())
    mine = laptop.start("mine", flags=("--task", TASK))
    plan = write(laptop, "plan", "Parse it", to=["mine"])
    private = write(laptop, "private", "Keep out", "main")
    ask(laptop, "artifact_write", name="report.txt", body=b"the original", task=TASK)
    ask(desk, "task_join", token=share(laptop, "editor"), user="bob", yes=True)
    becomes(lambda: (notes(desk), artifacts(desk)), ({"plan": "Parse it"}, {"report.txt": "the original"}))
    decoy = write(desk, "decoy", "text")
    (desk.work / "report.txt").write_bytes(bytes(9 << 20))
    ask(desk, "artifact_publish", path=str(desk.work / "report.txt"), task=TASK)

    # Its rows now claim a note of another Task, and that the owner's person wrote its own.
    owner = ask(laptop, "hosts")[0]["id"]
    desk.json("down")
    for table in ("item", "text"):
        [(value,)] = sql(desk.home, "SELECT value FROM shared_rows WHERE key = ?", f"{table}:{decoy['id']}")
        row = json.loads(value) | {"by_host": owner}
        sql(
            desk.home, "UPDATE shared_rows SET value = ? WHERE key = ?", encode(row), f"{table}:{decoy['id']}"
        )
        claim = row | {
            "id": private["id"],
            "name": "taken",
            "version": Version((Line("x", 1, "DEFACED"),), {"x": 1}),
        }
        sql(desk.home, "INSERT INTO shared_rows VALUES (?, ?)", f"{table}:{private['id']}", encode(claim))
    desk.json("up")
    wait_until(lambda: "something of ours that is not shared" in laptop.log, "the refusal")
    assert notes(laptop, "main") == {"private": "Keep out"}
    assert notes(laptop) == {"plan": "Parse it", "decoy": "text"}
    assert ask(laptop, "note_show", name="decoy", task=TASK)["edited_by"]["host"] == "desk.bob"
    assert [source["id"] for source in mine.json("context")] == [plan["id"]]
    assert set(agents(laptop)) == {"mine"}

    # A replacement that is too large to cross doesn't cost the owner the original.
    becomes(lambda: [each["size"] for each in ask(laptop, "artifact_list", task=TASK)], [9 << 20])
    assert laptop.refusal("artifact", "get", "report.txt", "--task", TASK)["code"] == "too_large"
    ask(laptop, "task_unshare", name=TASK, yes=True)
    assert artifacts(laptop) == {"report.txt": "the original"}
