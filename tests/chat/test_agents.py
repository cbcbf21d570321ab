"""Chat agents through the `longwire` command. A start costs seconds, so each test goes on for a while."""

import sys

import psutil

from host_agent.agents.chat.transcript_copies import _Page
from shared.codec import decode
from tests.support import chat_agents, slow_to_end
from tests.support.chat_agents import ChatAgent, install
from tests.support.direct import sql
from tests.support.servers import becomes, is_alive, wait_until
from tests.support.team import wait_for_job
from tests.support.window import Window


def test_each_dialog_gets_only_its_own_answer_and_mail_waits_for_that(host):
    agent = ChatAgent(host, "ada", "--model", "large", "--mode", "ask", "--prompt", "DO say helloESC[2J HALF")
    assert agent.card["interface"] == "chat"
    agent.wait("done")
    assert agent.said() == ["hello\x1b[2J \ufffd"]
    assert "  hello␛[2J" in host.json("read", "ada")["text"]
    assert [change["value"] for change in agent.got("session/set_config_option")] == ["large", "careful"]
    assert agent.got("session/new")[0]["mcpServers"][0]["args"] == ["mcp"]

    # Only its name makes a tool ours, and only the messaging and reading ones go unasked.
    agent.send(
        "DO use mcp__longwire__reply\nDO use mcp__longwire__stop\nDO use rm\nDO ask question", "blocked"
    )
    held = host.json("send", "ada", "yes")
    first = agent.explain()
    assert (first["dialog"], first["waiting_for"]) == ("approval", "blocked")
    assert '{"what": "mcp__longwire__stop"}' in first["request"]
    assert "not a question" in host.refusal("answer", "ada", "yes")["message"]
    host.json("approve", "ada", "--seen", first["seen"])
    wait_until(lambda: '"rm"' in (agent.explain()["request"] or ""), "the second approval")
    assert "has changed" in host.refusal("approve", "ada", "--seen", first["seen"])["message"]
    host.json("deny", "ada")
    wait_until(lambda: agent.explain()["dialog"] == "question", "the question")
    assert agent.got("decision") == [
        ["mcp__longwire__reply", "allow_once"],
        ["mcp__longwire__stop", "allow_once"],
        ["rm", "reject_once"],
    ]
    assert "more than yes or no" in host.refusal("approve", "ada")["message"]
    assert host.message(held)["status"] == "collected"
    host.json("answer", "ada", "postgres")
    host.wait_for(held, status="delivered")
    assert agent.got("answer") == [{"action": "accept", "content": {"db_other": "postgres"}}]


def test_a_conversation_outlives_its_daemon_and_goes_on_after_stop_fork_and_crash(host):
    agent = ChatAgent(host, "ada")
    agent.send("DO use rm\nDO say first", "blocked")
    before = agent.explain()
    host.kill_daemon()
    assert agent.explain()["seen"] == before["seen"]
    host.json("approve", "ada")
    agent.wait("done")
    processes = psutil.Process(before["pid"]).children(recursive=True)
    host.json("stop", "ada")
    assert processes and not any(map(is_alive, processes))
    assert agent.said() == ["first"]

    host.json("resume", "ada")
    assert agent.got("session/load")[0]["sessionId"] == before["session"]
    agent.send("DO say second", "done")
    host.json("fork", "ada", "--name", "bob")
    host.json("send", "bob", "DO say third", "--wait")
    assert agent.got("session/fork")[0]["sessionId"] == before["session"]
    forked = host.json("transcript", "bob")["entries"]
    assert [entry["text"] for entry in forked if entry["role"] == "assistant"] == ["first", "second", "third"]

    host.json("send", "ada", "DO say last words\nDO crash")
    assert agent.wait("exited")["exit_code"] == 7
    assert "out of luck" in host.json("read", "ada")["text"]
    assert agent.said() == ["first", "second", "last words"]
    assert len(agent.prompts) == 4


def test_a_turn_is_steered_or_interrupted_and_a_limit_holds_mail_until_a_person_types(host):
    agent = ChatAgent(host, "ada")
    host.json("send", "ada", "DO hang", "--until", "delivered")
    host.json("send", "ada", "urgent", "--now", "--until", "delivered")
    assert "urgent" in agent.got("_session/steering")[0]["prompt"][0]["text"]

    # The turn goes on through a restart, however late the console answers the new daemon.
    console = psutil.Process(agent.explain()["pid"])
    host.kill_daemon()
    console.suspend()
    try:
        assert host.agent("ada")["status"] == "working"
    finally:
        console.resume()
    host.json("keys", "ada", "ctrl+c")
    host.agent("ada", status="idle")

    agent.send("DO limit", "paused")
    held = host.json("send", "ada", "later")
    assert host.message(held)["waiting_for"] == "paused"
    with Window(host, "attach", "ada") as window:
        window.wait_for("[paused] >")
        window.type("DO use rm\r")
        window.wait_for("[approval] >")
        window.type("\ry\r/approve\r")
        host.wait_for(held, status="delivered")
        assert agent.got("decision") == [["rm", "allow_once"]]
        window.type("/exit\r")
        assert agent.wait("exited")["exit_code"] == 0


def test_a_childs_failed_turn_is_never_a_finished_job(host):
    install(host)

    def delegate(name, brief):
        flags = ("--kind", "scripted", "--interface", "chat", "--name", name)
        return host.json("delegate", f"Go.\n{brief}\n", *flags, "--", host.folder / f"{name}.log")

    refused = delegate("refused", "DO fail 400 The prompt is too long.")
    assert "too long" in wait_for_job(host, refused, status="failed")["result"]
    wait_for_job(host, delegate("spent", "DO fail 403 You are out of credits."), status="paused")
    locked_out = delegate("locked", "DO fail 401 No.")
    wait_for_job(host, locked_out, status="blocked", waiting_for="login")
    host.kill_daemon()
    host.json("send", "locked", "Again.\nDO say All is well.\n")
    assert wait_for_job(host, locked_out, status="done")["result"] == "All is well."


def test_the_program_behind_an_adapter_has_time_to_clear_up(host):
    cleared = host.folder / "cleared"
    command = (sys.executable, "-I", slow_to_end.__file__, cleared, chat_agents.__file__, host.folder / "log")
    host.json("start", "ada", "--interface", "chat", "--kind", "generic", "--", *command)
    assert host.json("stop", "ada")["left_running"] == []
    assert cleared.exists()


def test_what_cannot_start_leaves_nothing_behind(host):
    install(host, '[kinds.claude.chat]\ncommand = ["no-such-adapter"]\n')
    log = host.folder / "log"
    for words, advice in [
        (("aider",), "has no chat interface"),
        (("claude",), "npm install -g @agentclientprotocol/claude-agent-acp"),
        (("claude", "--", "--verbose"), "takes no arguments"),
        (("generic",), "Give the command"),
        (("grok", "--mode", "ask"), "has no ask mode"),
        (("scripted", "--mode", "edit", "--", log), "doesn't offer the edit mode"),
        (("generic", "--", "sh", "-c", "echo not today >&2; exit 3"), "not today"),
    ]:
        assert advice in host.refusal("start", "ada", "--interface", "chat", "--kind", *words)["message"]
    assert host.json("list", "--all") == []
    assert list((host.home / "agents").iterdir()) == []
    assert list(host.home.glob("run/*.chat")) == []


def test_another_host_reads_a_copy_while_its_host_is_offline(laptop, gpu):
    agent = ChatAgent(gpu, "ada")
    agent.send("DO say secret plans", "done")
    laptop.agent("ada")
    live = laptop.json("transcript", "ada@gpu")
    assert live["source"] == "live"

    def pages():
        query = "SELECT value FROM feed_records WHERE feed = 'transcripts' AND key != 'end' AND length(value)"
        found = (decode(value, _Page) for (value,) in sql(laptop.home, query))
        return [page.data for page in sorted(found, key=lambda page: page.number)]

    def copy_ending_in(text):
        wait_until(lambda: f'"{text}"'.encode() in b"".join(pages()), "the copy")
        gpu.json("down")
        copy = laptop.json("transcript", "ada@gpu")
        assert (copy["source"], copy["entries"][-1]["text"]) == ("synced", text)
        return copy

    copy = copy_ending_in("secret plans")
    assert (copy["entries"], copy["truncated"]) == (live["entries"], False)
    assert b"can lag" in laptop.run("transcript", "ada@gpu").stderr
    assert laptop.refusal("read", "ada@gpu")["code"] == "host_unreachable"

    agent.send("DO ramble 300", "done")
    agent.send("DO say the end", "done")
    copy = copy_ending_in("the end")
    assert copy["truncated"] and "only the latest" in copy["hint"]
    assert [entry["role"] for entry in copy["entries"]] == ["user", "assistant"]
    assert not laptop.json("transcript", "ada@gpu", "--last", 2)["truncated"]

    assert len(pages()) == 16
    gpu.json("delete", "ada", "--yes")
    becomes(pages, [])


def test_a_chat_child_does_a_job_and_its_parent_answers_only_its_question(host):
    install(host)
    lead, brief = host.start("lead"), "DO ask question\nDO use rm\nDO say all finished"
    chat = ("--kind", "scripted", "--interface", "chat", "--name", "ada", "--", host.folder / "ada.log")
    lead.json("delegate", brief, *chat)
    host.agent("ada", dialog="question")
    lead.json("answer", "ada", "postgres")
    host.agent("ada", dialog="approval")
    assert "not a question" in lead.refusal("answer", "ada", "yes")["message"]
    assert lead.refusal("approve", "ada")["code"] == "not_allowed"
    host.json("deny", "ada")
    assert "done: ada" in lead.wait_to_hear("| all finished")
