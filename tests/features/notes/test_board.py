import sqlite3
import sys
from contextlib import closing
from importlib.resources import files

import pytest

from tests.features.office.server.visitor import Visitor
from tests.support.disks import crash_on_a_disk_that_fills_after
from tests.support.mcp_client import serving
from tests.support.servers import wait_until


def notes(host):
    return {note["name"]: note["text"] for note in host.look("note_list")}


def context(agent):
    return {source["name"]: source for source in agent.json("context")}


def test_an_agent_reads_what_has_a_line_into_it_and_what_a_message_refers_to(laptop, gpu):
    lead, worker = laptop.start("lead"), gpu.start("worker")
    lead.json("note", "add", "plan", "1. Parse\n2. Check", "--to", "worker")
    for name in ("style", "unrelated", "later"):
        laptop.json("note", "add", name, f"the text of {name}")
    laptop.json("board", "group", "rules", "--member", "style")
    laptop.json("start", "logs", "--kind", "shell")
    laptop.json("keys", "logs", *"expr", "space", *"40", "space", "+", "space", "2", "enter")
    for source in ("rules", "logs"):
        lead.json("board", "connect", source, "worker")
    wait_until(lambda: "42" in context(worker)["logs"]["text"], "the terminal's output")
    read = context(worker)
    assert {name: source["type"] for name, source in read.items()} == {
        "plan": "note", "rules": "group", "style": "note", "logs": "terminal"
    }  # fmt: skip
    assert (read["plan"]["text"], read["plan"]["edited_by"]["name"]) == ("1. Parse\n2. Check", "lead")
    lead.json("send", "worker", "See #later, not #nothing or http://example.test/#unrelated.")
    assert "To read later from the board, use `longwire context`" in worker.wait_to_hear("See #later")
    read = context(worker)
    assert (read["later"]["because"], "unrelated" in read) == ("message", False)
    assert "the text of later" in gpu.run("context", env=worker.identity).stdout.decode()
    lead.json("board", "connect", "plan", "worker", "--remove")
    gpu.write_settings('[hosts]\nlaptop = "read"')
    assert set(context(worker)) == {"later"}
    gpu.json("board", "connect", "logs", "worker")  # the laptop's line is there, and doesn't count
    assert set(context(worker)) == {"later", "logs"}


def test_edits_made_on_two_hosts_while_apart_both_survive(served_relay, laptop, gpu):
    for name in ("plan", "doomed", "gone"):
        laptop.json("note", "add", name, "one\ntwo\nthree")
    wait_until(lambda: len(notes(gpu)) == 3, "the notes to arrive")
    served_relay.stop()
    laptop.json("note", "edit", "plan", "ONE\ntwo\nthree")
    gpu.json("note", "edit", "plan", "one\nTWO\nthree")
    for host in (laptop, gpu):
        host.json("note", "edit", "plan", "four", "--append")
    gpu.json("note", "edit", "doomed", "still needed")
    for name in ("doomed", "gone"):
        laptop.json("note", "delete", name)
    for host in (laptop, gpu):
        host.json("note", "add", "twin", host.name)
    laptop.json("board", "place", "plan", "--at=-10,20")
    served_relay.start()
    wait_until(lambda: notes(laptop) == notes(gpu) and len(notes(gpu)) == 4, "the hosts to agree")
    found = notes(laptop)
    assert (found.pop("plan"), found.pop("doomed"), found.pop("twin")) == (
        "ONE\nTWO\nthree\nfour",
        "still needed",
        "laptop",
    )
    assert list(found.values()) == ["gpu"]
    assert gpu.json("board", "show") == laptop.json("board", "show")
    laptop.json("board", "connect", "plan", "doomed")
    wait_until(lambda: gpu.json("board", "show")["lines"], "the line to arrive")
    gpu.json("board", "connect", "plan", "doomed", "--remove")
    wait_until(lambda: not laptop.json("board", "show")["lines"], "its removal to arrive")
    before = notes(laptop)
    laptop.json("revoke", "gpu", "--yes")
    laptop.json("down")
    assert (notes(laptop), laptop.json("board", "show")["lines"]) == (before, [])


async def test_a_save_counts_once_however_often_and_through_whichever_door_it_comes(host):
    base, mine = "one\r\n\r\ntwo\r\n", "ONE\r\n\r\ntwo\r\nthree\r\n"
    host.json("note", "add", "plan", base)
    host.json("note", "edit", "plan", "one\n\nTWO")
    office = Visitor(host)
    async with serving(host, "--name", "ide") as ide:
        assert host.json("note", "edit", "plan", mine, "--base", base)["text"] == "ONE\n\nTWO\nthree"
        assert (await ide.json("note_edit", name="plan", body=mine, base=base))["text"] == "ONE\n\nTWO\nthree"
    office.call("note_edit", "ONE\n\nTWO\nTHREE", name="plan")
    assert office.call("note_edit", mine, name="plan", base=base)["result"]["text"] == "ONE\n\nTWO\nTHREE"
    office.call("note_edit", base, name="plan")
    assert office.call("note_edit", mine, name="plan", base=base)["result"]["text"] == "ONE\n\ntwo\nthree"


def test_the_longest_note_can_be_rewritten_again_and_again(host):
    office = Visitor(host)
    office.call("note_add", "first", name="plan")
    for letter in "abc":
        text = "\n".join(f"{number:03}{letter * 36}" for number in range(400))
        assert office.call("note_edit", text, name="plan")["result"]["text"] == text


def test_an_agent_deletes_only_what_it_created_and_stays_in_its_scope(host):
    one, other = host.start("one"), host.start("other")
    one.json("note", "add", "mine", "text", "--to", "other")
    other.json("note", "edit", "mine", "more", "--append")
    assert other.refusal("note", "delete", "mine")["code"] == "not_allowed"
    assert other.refusal("board", "connect", "mine", "other", "--remove")["code"] == "not_allowed"
    host.json("task", "create", "far", "--workspace", "elsewhere")
    assert one.refusal("note", "list", "--task", "far")["code"] == "not_allowed"
    assert one.refusal("context", "other")["code"] == "not_allowed"
    host.write_settings("[agents]\nmay_delete_others = true")
    assert other.json("note", "delete", "mine")["deleted"]
    assert (host.json("board", "show")["lines"], host.json("context", "other")) == ([], [])


def test_a_plain_terminal_never_takes_a_message(host):
    assert host.refusal("start", "term", "--kind", "shell", "--prompt", "ls")["code"] == "no_inbox"
    assert host.refusal("delegate", "ls", "--kind", "shell")["code"] == "no_inbox"
    host.write_settings(f'[kinds.repl]\nplain_terminal = true\nprogram = "{sys.executable}"')
    assert host.json("start", "term", "--kind", "repl")["inbox"] is False
    assert [item["type"] for item in host.json("board", "show")["items"]] == ["terminal"]
    assert host.refusal("send", "term", "print(1)")["code"] == "no_inbox"
    assert host.json("explain", "term")["waiting_for"] == "shell"


def test_bad_input_changes_nothing(host):
    host.json("note", "add", "plan", "text")
    host.json("board", "group", "specs")
    before = host.json("board", "show")
    for code, *words in [
        ("name_taken", "note", "add", "plan", "again"),
        ("invalid_name", "note", "add", "My Plan", "text"),
        ("too_large", "note", "add", "big", "x" * 20_000),
        ("too_large", "note", "edit", "plan", "x\n" * 500),
        ("unknown_agent", "note", "add", "new", "text", "--to", "nobody"),
        ("unknown_item", "note", "show", "plna"),
        ("unknown_task", "note", "list", "--task", "mian"),
        ("usage", "board", "place", "plan", "--at", "left"),
        ("usage", "board", "place", "plan", "--at", "1,99999999999"),
        ("usage", "board", "place", "plan", "--size", "0,100"),
        ("usage", "board", "arrange", "--put", "plan=1,2", "--put", "specs"),
        ("unknown_agent", "board", "arrange", "--put", "plan=1,2", "--put", "nobody=3,4"),
        ("usage", "board", "group", "outer", "--member", "specs"),
        ("usage", "board", "connect", "plan", "plan"),
    ]:
        assert host.refusal(*words, exit=64 if code == "usage" else 1)["code"] == code, words
    assert "No item or agent" in host.refusal("board", "connect", "roadmap", "plan")["message"]
    assert (host.json("board", "show"), notes(host)) == (before, {"plan": "text"})


def test_the_office_hears_of_a_change_and_a_read_only_link_only_reads(host):
    with Visitor(host).page() as page:
        assert Visitor(host).call("note_add", "text", name="plan")["result"]["name"] == "plan"
        assert page.until(lambda: page.state["revisions"].get("text")) == 1
    guest = Visitor(host, "--read-only")
    assert guest.call("note_show", name="plan")["result"]["text"] == "text"
    assert guest.call("note_delete", name="plan")["error"]["code"] == "not_allowed"


@pytest.mark.parametrize("mishap", ["full_disk", "earlier_release"])
def test_a_revoked_hosts_notes_stay_whatever_happens_just_after_it_is_revoked(laptop, gpu, mishap):
    gpu.json("note", "add", "plan", "from gpu")
    gpu.json("board", "place", "plan", "--at", "10,20")
    before = laptop.json("board", "show")
    if mishap == "full_disk":
        revoked = "SELECT 1 FROM events WHERE type = 'host' AND CAST(data AS TEXT) LIKE '%revoked%'"
        with crash_on_a_disk_that_fills_after(laptop, revoked):
            laptop.wait_for_relay("connected")
            gpu.json("revoke", "gpu", "--yes")  # so that the laptop hears of it only once
    else:
        laptop.restart_with(
            "from host_agent.features.notes.board import Board\nBoard.adopt = lambda *_: None"
        )
        laptop.json("revoke", "gpu", "--yes")
        assert notes(laptop) == {}
        laptop.stop_daemon()
        migration = (files("host_agent.store") / "migrations/003_follow_ups.sql").read_text()
        with closing(sqlite3.connect(laptop.home / "longwire.db")) as database:
            database.executescript(f"DROP TABLE follow_ups; {migration}")
    assert (laptop.json("board", "show"), notes(laptop)) == (before, {"plan": "from gpu"})
