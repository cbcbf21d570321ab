"""An opened agent's transcript and terminal."""

import re
import sys
import time

import psutil
from playwright.sync_api import expect

from tests.features.office.page.team import HOSTILE

# It asks its terminal things, some in ways that the daemon doesn't strip, and logs every byte that it reads.
_CURIOUS = r"""
import os, signal, sys, tty
tty.setraw(0)
log = open(sys.argv[1], "ab", buffering=0)
signal.signal(signal.SIGWINCH, lambda *_: open(sys.argv[1] + ".resized", "w").close())
os.write(1, b"\x1b[?1004h\x1b[38;2;255;128;0morange\x1b[0m <b>plain</b> ")
os.write(1, b"%d rows\r\n" % os.get_terminal_size().lines)
while keys := os.read(0, 1000):
    log.write(keys)
    if b"!" in keys:
        os.write(1, b"\x1b[0;0c\xc2\x9b6n\x1b[>0;0c\x1b]10;?;x\x07asked\r\n")
"""


def test_a_terminal_on_another_host_is_watched_unnoticed_and_typed_into(team, office, tmp_path):
    log, resized = tmp_path / "keys", tmp_path / "keys.resized"
    program = [sys.executable, "-c", _CURIOUS, str(log)]
    team.call("start", name="curious", kind="generic", host="gpu", cwd="~", task=team.task, args=program)
    page = office.page
    office.button("Open curious").click()
    terminal = office.dialog.get_by_role("region", name="Terminal")
    rows = terminal.locator(".xterm-rows")
    expect(rows).to_contain_text(re.compile("orange.<b>plain</b>.*rows"))
    expect(rows.get_by_text("orange")).to_have_css("color", "rgb(255, 128, 0)")
    expect(office.dialog.get_by_role("region", name="Transcript")).to_contain_text("No transcript")
    height = int(re.search(r"(\d+)\srows", rows.inner_text())[1])
    expect(rows.locator("> div")).to_have_count(height)
    page.set_viewport_size({"width": 1200, "height": 700})
    terminal.locator(".xterm-screen").click()
    page.keyboard.type("unheard")
    expect(rows.locator("> div")).to_have_count(height)
    assert (log.read_bytes(), resized.exists()) == (b"", False)

    office.button("Type here").click()
    expect(terminal.get_by_role("status")).to_contain_text("Your keys go to the agent")
    page.keyboard.type("é!")
    expect(rows).to_contain_text("asked")
    for key in ("Escape", "Tab", "."):
        page.keyboard.press(key)
    office.until(lambda: log.read_bytes().endswith(b"."), "the keys")
    # The daemon answers once. What a browser's terminal would add is its own name, and focus reports.
    typed = re.sub(rb"\x1b\[\?6\d[\d;]*c|\x1b\[>1;[\d;]*c|\x1b\]10;rgb:[^\x07]*\x07", b"", log.read_bytes())
    assert (typed, resized.exists()) == ("é!\x1b\t.".encode(), True)

    page.keyboard.press("Control+\\")
    expect(office.button("Type here")).to_be_focused()
    team.call("stop", target="curious")
    expect(terminal).to_contain_text(re.compile("It has exited.*asked", re.DOTALL))
    office.button("Close the agent").press("Escape")
    expect(office.button("Open curious")).to_be_focused()


def test_a_transcript_stays_fresh_and_an_offline_host_shows_as_last_heard(team, office):
    agent = team.start_chat("writer", host=team.gpu)
    office.button("Open writer").click()
    transcript = office.dialog.get_by_role("region", name="Transcript")
    expect(transcript).to_contain_text("Nothing has been said yet")
    transcript.get_by_role("textbox").fill(f"DO say {HOSTILE} ESC[31m")
    transcript.get_by_role("textbox").press("Control+Enter")
    expect(transcript.get_by_role("listitem").last).to_contain_text(re.compile(r"^writer.*<img src=x.*WWW"))
    expect(transcript.locator("img, b")).to_have_count(0)
    office.check_nothing_overflows()

    office.button("Close the agent").click()
    office.act("writer", "Fork")
    office.dialog.get_by_label("Name").fill("twin")
    office.button("Fork", office.dialog).click()
    expect(office.card("twin")).to_contain_text("gpu")
    office.until(lambda: agent.got("session/fork"), "the copy of the conversation")
    expect(office.dialog).to_be_hidden()

    office.button("Open writer").click()
    team.call("send", "DO use something", target="writer")
    expect(office.dialog).to_contain_text("Blocked")
    team.gpu.json("down")
    expect(transcript).to_contain_text("This is a synced copy")
    expect(transcript).to_contain_text("<img src=x")
    office.button("Close the agent").click()
    expect(office.card("writer")).to_contain_text(re.compile(r"Was blocked.*gpu \(out of reach\)"))
    office.open_panel("Needs you")
    expect(office.need("writer asks")).to_contain_text("You can answer once gpu is within reach")
    expect(office.open_panel("Hosts").get_by_role("listitem", name="gpu")).to_contain_text("Offline")

    team.call("send", "for later", target="writer")
    office.select("writer")
    expect(office.messages.first).to_contain_text("gpu looked offline")
    team.gpu.json("up")
    office.open_panel("Needs you")
    office.button("Deny").click()
    office.until(lambda: "for later" in agent.prompts[-1], "the message")
    office.select("writer")
    expect(office.messages.first).to_have_text(re.compile("for later$"))


def test_keys_that_a_frozen_daemon_holds_up_are_dropped_and_the_page_says_so(team, office, tmp_path):
    program = [sys.executable, "-c", _CURIOUS, str(log := tmp_path / "keys")]
    team.call("start", name="slow", kind="generic", task=team.task, cwd="~", args=program)
    office.button("Open slow").click()
    status = office.dialog.get_by_role("region", name="Terminal").get_by_role("status")
    office.button("Type here").click()
    expect(status).to_contain_text("Your keys go to the agent")
    office.page.keyboard.type("a")
    office.until(lambda: log.exists() and log.read_bytes() == b"a", "the first key")
    daemon = psutil.Process(team.laptop.look("status")["pid"])
    daemon.suspend()
    try:
        office.page.keyboard.type("y")
        time.sleep(4.5)  # how late it is, is the point
    finally:
        daemon.resume()
    expect(status).to_contain_text("were dropped")
    assert log.read_bytes() == b"a"
