"""`run` and `attach`, in real terminals."""

import sys

import psutil

from tests.support.hosts import ScriptedAgent
from tests.support.servers import wait_until
from tests.support.window import Window

DETACH = "\x1c"
DROPPED = "Keys are dropped"
# Shows each read as Python would write it, and its terminal's size whenever that changes.
MIRROR = """
import os, signal, tty
tty.setraw(0)
show = lambda text: os.write(1, f"{text}\\r\\n".encode())
signal.signal(signal.SIGWINCH, lambda *_: show("size %dx%d" % tuple(os.get_terminal_size())))
for number in range(100): show(f"history {number}")
show("\\x1b[?1000h\\x1b[38;2;1;2;3mcoloured\\x1b[m")
while True: show(os.read(0, 99))
"""


def test_run_attaches_and_a_draft_holds_mail_until_it_is_sent(host):
    agent = ScriptedAgent(host, "lead")
    with Window(host, "run", "generic", "--name", "lead", "--", *agent.command) as window:
        window.wait_for("ready")
        window.type("half a sen")
        window.wait_for("half a sen")
        host.wait_for(host.json("send", "lead", "from outside"), waiting_for="draft")
        window.type("tence\r")
        agent.wait_to_hear("from outside")
        assert agent.prompts[0] == "half a sentence"
        window.type(DETACH)
        assert window.finish() == 0
        assert window.settings == window.settings_before
        window.wait_for("longwire attach lead")
    assert host.agent("lead")["status"] != "exited"


def test_attaching_from_another_host_feels_like_the_program_itself(laptop, gpu):
    gpu.json("start", "far", "--kind", "generic", "--", sys.executable, "-c", MIRROR)
    laptop.agent("far")
    with Window(laptop, "attach", "far") as driver, Window(gpu, "attach", "far", "--read-only") as watcher:
        for window in (driver, watcher):
            window.wait_for("coloured")
        assert "history 3\n" in driver.text
        for sequence in (b"38;2;1;2;3", b"\x1b[?1000h", b";far"):
            assert sequence in driver.output
        watcher.type("ignored")
        for keys in ("\x03", "\x1b[13;2u", "\x1b[M !!", "\x1b[200~a\x1cb\x1b[201~"):
            driver.type(keys)
            watcher.wait_for(repr(keys.encode()))
        driver.resize(90, 25)
        driver.wait_for("size 90x25")
        assert "ignored" not in driver.text
        laptop.json("rename", "far", "renamed")
        wait_until(lambda: b";renamed" in driver.output, "the new title")
        laptop.json("stop", "renamed")
        for window in (driver, watcher):
            window.finish()
            window.wait_for("has exited")
            assert window.settings == window.settings_before
            assert window.output.rindex(b"1000l") > window.output.rindex(b"1000h")


def test_an_agent_does_not_keep_the_size_of_the_window_that_ran_it(host):
    program = ("sh", "-c", "trap 'stty size' WINCH; stty size; while :; do read line; done")
    with Window(host, "run", "generic", "--name", "lead", "--", *program, size=(80, 24)) as window:
        window.wait_for("24 80")
        window.type(DETACH)
        window.finish()
    wait_until(lambda: host.json("read", "lead")["text"].endswith("40 120"), "its own size")
    host.json("stop", "lead")
    host.json("resume", "lead")
    assert host.json("read", "lead")["text"] == "40 120"


def test_closing_the_window_leaves_the_agent_running(host):
    agent = ScriptedAgent(host, "lead")
    with Window(host, "run", "generic", "--name", "lead", "--", *agent.command) as window:
        window.wait_for("ready")
        window.hang_up()
        window.finish()
    host.json("send", "lead", "still here?")
    agent.wait_to_hear("still here?")


def type_once_it_is_back(window, agent, text):
    wait_until(lambda: DROPPED not in window.text and "ready" in window.text, "the agent's screen")
    window.type(f"{text}\r")
    agent.wait_to_hear(text)


def test_the_viewer_outlasts_the_daemon_and_keys_typed_meanwhile_go_nowhere(host):
    agent = host.start("lead")
    with Window(host, "attach", "lead") as window:
        window.wait_for("ready")
        host.json("down")
        window.wait_for(DROPPED)
        window.type("rm -rf build\r")
        assert not host.json("status")["running"], "`down` must last"
        host.json("up")
        type_once_it_is_back(window, agent, "after a restart")

        host.kill_daemon()
        window.wait_for(DROPPED)
        type_once_it_is_back(window, agent, "after a crash")
        assert agent.prompts == ["after a restart", "after a crash"]

        host.json("down")
        window.wait_for(DROPPED)
        window.type("unseen\r\x03")
        assert window.finish() == 1
        window.wait_for("longwire attach lead")
        assert window.settings == window.settings_before and not window.unread


def test_the_viewer_outlasts_the_other_host_and_the_relay(served_relay, laptop, gpu):
    agent = gpu.start("far")
    with Window(laptop, "attach", "far") as window:
        window.wait_for("ready")
        gpu.kill_daemon()
        window.wait_for(DROPPED)
        gpu.json("up")
        type_once_it_is_back(window, agent, "one")
        served_relay.stop()
        window.wait_for(DROPPED)
        window.type("unseen\r")
        served_relay.start()
        type_once_it_is_back(window, agent, "two")
        assert agent.prompts == ["one", "two"]


def test_keys_that_wait_in_a_frozen_daemon_never_reach_the_agent(host):
    agent = host.start("lead")
    daemon = psutil.Process(host.look("status")["pid"])
    with Window(host, "attach", "lead") as window, Window(host, "attach", "lead") as other:
        other.wait_for("ready")
        type_once_it_is_back(window, agent, "before")
        daemon.suspend()
        try:
            window.type("y\r")
            window.wait_for(DROPPED)
            other.type(DETACH)
            other.finish()
        finally:
            daemon.resume()
        type_once_it_is_back(window, agent, "after")
    assert agent.prompts == ["before", "after"]


def test_the_shell_gets_nothing_of_a_prompt_whose_agent_exits(host):
    program = ("sh", "-c", "stty raw; echo ready; head -c 4; exit 3")
    with Window(host, "run", "generic", "--", *program) as window:
        window.wait_for("ready")
        window.type("now ")
        window.wait_for(DROPPED)
        window.type("reboot the server\r")
        assert window.finish() == 1
        window.wait_for("has exited")
        assert not window.unread


def test_keys_typed_before_the_screen_shows_answer_nothing(host):
    agent = host.start("lead")
    with Window(host, "attach", "lead") as window:
        window.type("y\r")
        type_once_it_is_back(window, agent, "seen")
    assert agent.prompts == ["seen"]


def test_a_program_that_fails_at_once_shows_why_and_frees_its_name(host):
    with Window(host, "run", "generic", "--name", "lead", "--", "ls", "/no/such") as window:
        assert window.finish() == 1
        window.wait_for("/no/such")
    wait_until(lambda: host.json("list") == [], "the name to be freed")


def test_a_generic_program_that_has_a_kind_is_told_so(host):
    (program := host.work / "codex").write_text("#!/bin/sh\necho up; exec cat\n")
    program.chmod(0o755)
    advice, command = "Use the kind `codex`", ("--", "env", "A=1", program)
    assert advice in host.json("start", "one", "--kind", "generic", *command)["hint"]
    assert advice in host.run("delegate", "work", "--kind", "generic", *command).stderr.decode()
    with Window(host, "run", "generic", *map(str, command)) as window:
        window.wait_for("up")
        window.type(DETACH)
        window.finish()
        window.wait_for("has a kind of its own")
    assert host.json("start", "two", "--kind", "generic", "--", "cat")["hint"] is None
