"""Three accounts on one relay: alice owns a Task, bob edits it and vera views it."""

from msgspec.structs import replace

from shared.tokens import format_token, parse_token
from tests.features.office.server.visitor import Visitor
from tests.features.sharing.looks import (
    TASK,
    agents,
    artifacts,
    at_relay,
    keys_given,
    notes,
    people,
    readable,
    share,
    write,
)
from tests.support.chat_agents import ChatAgent
from tests.support.direct import answer, ask, refusal, sql
from tests.support.servers import becomes, wait_until


def test_each_row_of_the_table_for_a_viewer_and_an_editor_and_then_the_end(redis, account):
    alice, bob, vera = map(account, ("laptop", "desk", "tablet"))
    ada = ChatAgent(alice, "ada", "--task", TASK)
    term = alice.start("term", flags=("--task", TASK))
    alice.start("outsider", flags=("--task", "payroll"))
    ask(alice, "artifact_write", name="report.md", body=b"# Report", task=TASK)
    write(alice, "plan", "Parse it", to=["term"])
    write(alice, "salaries", "SECRET-NOTE", "payroll")
    ask(alice, "artifact_write", name="pay.txt", body=b"SECRET-FILE", task="payroll")

    # Joining, with what can go wrong on the way.
    token = alice.json("task", "share", TASK, "--role", "editor", "--user", "alice")["token"]
    assert "your own" in refusal(alice, "task_join", token=token, yes=True).message
    assert "adds a host" in refusal(bob, "task_join", token=ask(alice, "invite")["token"]).message
    assert "cut short" in refusal(bob, "task_join", token=token[:-3]).message
    elsewhere = replace(parse_token(token), url="wss://relay.example.test", account=bytes(16))
    assert "on another" in refusal(bob, "task_join", token=format_token(elsewhere)).message
    asked = bob.run("task", "join", token, "--user", "bob")
    assert asked.returncode and b"alice" in asked.stderr and TASK not in str(ask(bob, "task_list"))
    assert bob.json("task", "join", "-", "--user", "bob", "--yes", input=token.encode())["role"] == "editor"
    assert "already been used" in refusal(vera, "task_join", token=token, name="theirs").message
    assert refusal(bob, "task_join", token=share(alice, "viewer", expires=0.2)).code == "already_joined"
    brief = share(alice, "viewer", expires=0.001)
    wait_until(lambda: None not in people(alice), "the unused tokens to expire")
    assert "expired" in refusal(vera, "task_join", token=brief, name="theirs").message
    ask(vera, "task_create", name=TASK)
    write(vera, "mine", "SECRET-OF-VERA")
    token = share(alice, "viewer")
    assert refusal(vera, "task_join", token=token, yes=True).code == "name_taken"
    ask(vera, "task_join", token=token, name="theirs", user="vera", yes=True)
    becomes(lambda: people(alice), {"bob": ("editor", "active"), "vera": ("viewer", "active")})
    becomes(lambda: people(vera, "theirs"), {"alice": ("owner", "active"), "bob": ("editor", "active")})
    assert b"bob (editor), vera (viewer)" in alice.run("task", "list").stdout
    assert refusal(bob, "task_share", name=TASK).code == "not_allowed"
    assert term.refusal("task", "share", TASK)["code"] == "not_allowed"

    ada.send("DO say the grammar is done", "done")
    as_term = term.token
    ask(alice, "send", target="outsider", body=b"SECRET-MESSAGE", as_agent=as_term, until="delivered")
    ask(alice, "send", target="term", body=b"SECRET-SCREEN", until="delivered")
    for guest, task in ((bob, TASK), (vera, "theirs")):
        # They see its agents, events, notes and artifacts.
        becomes(lambda g=guest: set(agents(g)), {"ada", "term"})
        shown = guest.agent("term", host_state="online")
        assert (shown["host"], shown["other_user"], shown["task"]) == ("laptop.alice", "alice", task)
        assert (shown["cwd"], shown["can"]["message"]) == ("", False)
        becomes(lambda g=guest, t=task: notes(g, t), {"plan": "Parse it"})
        becomes(lambda g=guest, t=task: artifacts(g, t), {"report.md": "# Report"})
        with Visitor(guest, link=ask(guest, "office", no_open=True)).page() as page:
            page.until(lambda p=page: {each["to"]["name"] for each in p.messages.values()} == {"ada", "term"})
            page.until(
                lambda p=page: "working" in [each["status"] for each in p.course("agent", ada.card["id"])]
            )
            assert page.state["agents"][ada.card["id"]]["other_user"] == "alice"
        # They read a chat agent, and not a terminal agent.
        becomes(lambda g=guest: "the grammar is done" in ask(g, "read", target="ada")["text"], True)
        copy = ask(guest, "transcript", target="ada@laptop.alice")
        assert (copy["source"], copy["other_users"]) == ("synced", ["alice"])
        for operation in ("read", "transcript", "attach", "explain"):
            assert refusal(guest, operation, target="term").code == "other_user"
        # They neither message nor control one.
        for target in ("ada", "term@laptop.alice", term.card["id"]):
            assert refusal(guest, "send", target=target, body=b"INTRUSION").code == "other_user"
            for operation in ("stop", "approve", "deny", "archive", "resume", "fork", "wait", "release"):
                assert refusal(guest, operation, target=target).code == "other_user", operation
            assert refusal(guest, "keys", target=target, keys=["enter"]).code == "other_user"
        assert refusal(guest, "start", name="sh", kind="shell", host="laptop.alice").code == "other_user"
        # They see nothing outside the Task, even with their keys and all that the relay has.
        assert refusal(guest, "send", target="outsider", body=b"hello").code == "unknown_agent"
        assert refusal(guest, "note_list", task="payroll").code == "unknown_task"
        everything = readable(redis, alice, keys_given(redis, alice, guest))
        assert "Parse it" in everything
        for secret in ("SECRET", "outsider", "payroll", str(alice.folder)):
            assert secret not in everything
    assert not any(b"Parse it" in value for *_, value in at_relay(redis, alice))

    # An editor adds agents, notes and artifacts, and a viewer can't.
    helper, lead = bob.start("helper", flags=("--task", TASK)), bob.start("lead")
    lead.json("send", "helper", "from my other Task")
    helper.wait_to_hear("from my other Task")
    write(bob, "plan", "Then test it", append=True)
    write(bob, "risks", "Unicode")
    ask(bob, "artifact_write", name="tests.txt", body=b"all pass", task=TASK)
    assert (
        refusal(vera, "start", name="sh", kind="shell", task="theirs", cwd=str(vera.work)).code
        == "not_allowed"
    )
    for operation in ("note_add", "note_edit", "artifact_write"):
        assert "viewer" in refusal(vera, operation, name="plan", body=b"no", task="theirs").message
    both = {"plan": "Parse it\nThen test it", "risks": "Unicode"}
    files = {"report.md": "# Report", "tests.txt": "all pass"}
    for host, task in ((alice, TASK), (vera, "theirs")):
        becomes(lambda h=host, t=task: notes(h, t), both)
        becomes(lambda h=host, t=task: artifacts(h, t), files)
        becomes(lambda h=host: "helper" in agents(h), True)
        assert "lead" not in agents(host)
    assert refusal(alice, "send", target="helper", body=b"INTRUSION", as_agent=as_term).code == "other_user"
    [plan] = ask(alice, "context", as_agent=as_term)
    assert (plan["other_users"], plan["edited_by"]["host"]) == (["bob"], "desk.bob")

    # Nor does it help a viewer to tell her own host that she is an editor.
    vera.json("down")
    promoted = """replace(CAST(value AS TEXT), '"role":"viewer"', '"role":"editor"')"""
    sql(vera.home, f"UPDATE shared_rows SET value = CAST({promoted} AS BLOB)")
    vera.json("note", "edit", "plan", "DEFACED", "--task", "theirs")
    wait_until(
        lambda: "a viewer may not write" in alice.log and "a viewer may not write" in bob.log, "refusals"
    )
    assert notes(alice) == notes(bob) == both
    assert "SECRET" not in readable(redis, vera, keys_given(redis, vera, alice))

    # The end, for one of them. Nothing later opens with his keys, and each side keeps what there was.
    old_keys = keys_given(redis, alice, bob)
    assert [each["user"] for each in alice.json("task", "unshare", TASK, "bob")["ended"]] == ["bob"]
    write(alice, "later", "AFTERWARDS")
    ada.send("DO say AFTERWARDS", "done")
    becomes(lambda: notes(vera, "theirs").get("later"), "AFTERWARDS")
    assert "AFTERWARDS" in readable(redis, alice, keys_given(redis, alice, vera))
    assert (keys_given(redis, alice, bob), readable(redis, alice, old_keys)) == ([], "")
    becomes(lambda: (people(bob), set(agents(bob))), ({}, {"helper", "lead"}))
    becomes(lambda: set(people(vera, "theirs")), {"alice"})
    becomes(lambda: (notes(bob), artifacts(bob)), (both, files))
    becomes(lambda: (notes(alice), artifacts(alice)), (both | {"later": "AFTERWARDS"}, files))
    assert ask(alice, "note_show", name="risks", task=TASK)["other_users"] == ["bob"]
    assert refusal(bob, "task_unshare", name=TASK).code == "not_shared"
    ask(vera, "task_unshare", name="theirs")
    becomes(lambda: people(alice), {})
    again = answer(vera, "task_join", token=share(alice, "viewer"), name="anew", user="vera", yes=True)
    assert "join with --name theirs" in again["hint"]
    assert "INTRUSION" not in term.heard + helper.heard + str(ada.got("session/prompt"))


def test_a_share_reaches_every_host_and_outlasts_restarts_losses_and_backups(
    redis, account, new_host, tmp_path
):
    laptop, desk = account("laptop"), account("desk")
    gpu = new_host("gpu").enroll(ask(laptop, "invite")["token"])
    ask(laptop, "task_create", name=TASK)
    write(gpu, "plan", "one")
    token = share(laptop, "editor")
    wait_until(lambda: people(gpu), "the other host to hear of it")

    # It is joined while the host that offered it is away, and a host enrolled later has it too.
    laptop.kill_daemon()
    ask(desk, "task_join", token=token, user="bob", yes=True)
    becomes(lambda: notes(desk), {"plan": "one"})
    phone = new_host("phone").enroll(ask(desk, "invite")["token"])
    becomes(lambda: TASK in str(ask(phone, "task_list")) and notes(phone), {"plan": "one"})
    write(phone, "idea", "two")
    ask(phone, "artifact_write", name="big.txt", body=b"0123456789" * 50_000, task=TASK)
    laptop.json("up")
    becomes(lambda: notes(laptop), {"plan": "one", "idea": "two"})
    assert (
        ask(laptop, "artifact_show", name="big.txt", task=TASK, offset=499_995, wait=True)["text"] == "56789"
    )

    # A revoked host loses it, and its notes stay.
    stolen_keys = keys_given(redis, gpu, phone)
    assert "one" in readable(redis, gpu, stolen_keys)
    ask(desk, "revoke", host="phone", yes=True)
    becomes(lambda: keys_given(redis, gpu, phone), [])
    write(gpu, "plan", "three")
    becomes(lambda: notes(desk), {"plan": "three", "idea": "two"})
    becomes(lambda: notes(gpu), {"plan": "three", "idea": "two"})
    assert readable(redis, gpu, stolen_keys) == ""

    # Redis loses everything.
    redis.command("FLUSHALL")
    write(desk, "idea", "four")
    write(gpu, "plan", "five")
    for host in (laptop, desk):
        becomes(lambda h=host: notes(h), {"plan": "five", "idea": "four"})

    # A host that doesn't let the laptop control it takes its own part back.
    ask(gpu, "start", name="logs", kind="shell", task=TASK, cwd=str(gpu.work))
    becomes(lambda: set(agents(desk)), {"logs"})
    ask(gpu, "configure", target="logs", hidden=True)
    becomes(lambda: set(agents(desk)), set())
    ask(gpu, "configure", target="logs", visible=True)
    becomes(lambda: set(agents(desk)), {"logs"})
    gpu.write_settings('[hosts]\nlaptop = "read"')
    wait_until(lambda: write(gpu, "poke", "") and not agents(desk), "its agents to go")

    # A backup from before the end doesn't bring the share back, even with no other host to say so.
    ask(desk, "backup", file=str(tmp_path / "desk.backup"))
    laptop.kill_daemon()
    gpu.kill_daemon()
    ask(desk, "task_unshare", name=TASK)
    desk.json("restore", tmp_path / "desk.backup", "--set-aside")
    desk.json("up")
    becomes(lambda: people(desk), {})
    becomes(lambda: keys_given(redis, desk, laptop), [])
    laptop.json("up")
    becomes(lambda: people(laptop), {})
    becomes(lambda: notes(laptop).get("idea"), "four")

    # The same Task can be joined again, in another role.
    ask(desk, "task_join", token=share(laptop, "viewer"), user="bob", yes=True)
    write(laptop, "again", "six")
    becomes(lambda: notes(desk).get("again"), "six")
    assert ask(desk, "task_show", name=TASK)["role"] == "viewer"
