"""People attached to an agent."""

import asyncio
import sys

import pytest

from host_agent.terminal.screen import Screen
from shared.limits import VIEWER_BACKLOG


def shown(received):
    screen = Screen(100, 30)
    answers = screen.feed(bytes(received))
    assert answers == b""
    return screen


async def test_viewers_share_the_screen_and_a_read_only_one_changes_nothing(agent):
    await agent.script()
    writer, written = agent.attach()
    reader, read = agent.attach(size=(50, 10), read_only=True)
    reader.type(b"no")
    reader.resize(40, 10)
    writer.type(b"yes")
    await agent.until(lambda: shown(written).text() == shown(read).text() == "ready\n> yes")
    assert shown(read).view().paste_mode
    assert agent.events == []


async def test_the_terminal_has_the_size_of_whoever_typed_last(agent):
    await agent.spawn(["sh", "-c", "while read line; do stty size; done"])
    first, _ = agent.attach(size=(90, 20))
    second, _ = agent.attach(size=(70, 25))
    first.type(b"\r")
    await agent.until(lambda: agent.driver.text().endswith("20 90"))
    second.resize(60, 22)
    await agent.driver.press(["enter"])
    await agent.until(lambda: agent.driver.text().endswith("22 60"))


async def test_the_size_goes_back_as_viewers_leave_or_die_with_the_daemon(agent):
    async def size_is(size):
        await agent.driver.press(["enter"])
        await agent.until(lambda: agent.driver.text().endswith(size))

    await agent.spawn(["sh", "-c", "while read line; do stty size; done"])
    agent.attach(size=(50, 10), read_only=True)
    first, second = (agent.attach(size=size)[0] for size in ((90, 20), (70, 25)))
    for viewer, size in ((second, "20 90"), (first, "30 100")):
        viewer.close()
        await viewer.closed()
        await size_is(size)
    agent.attach(size=(80, 24))
    await size_is("24 80")
    await agent.lose_daemon()
    await agent.reconnect()
    await size_is("30 100")


async def test_a_size_too_brief_for_the_program_to_notice_leaves_its_picture_whole(agent):
    program = """if True:
        import os, time
        size = None
        print(end="\\033[?1049h")
        while True:
            if size != (size := os.get_terminal_size()):
                print("\\033[2J\\033[Htop" + "\\n" * (size.lines - 1), end="bottom", flush=True)
            time.sleep(0.5)
    """
    await agent.spawn([sys.executable, "-c", program])
    await agent.until(lambda: "bottom" in agent.driver.text())
    viewer, _ = agent.attach(size=(80, 10))
    await agent.until(lambda: "top" not in agent.driver.text(10))
    viewer.close()
    await viewer.closed()
    await agent.until(lambda: agent.driver.text(30) == "top" + "\n" * 29 + "bottom", timeout=10)


async def test_a_query_is_answered_once_and_the_title_has_the_name(agent):
    program = r"stty -echo; read go; printf '\033]0;busy\007\033[6n'; read answer; echo got ${answer#?}; cat"
    await agent.spawn(["sh", "-c", program])
    viewer, received = agent.attach(title="reviewer")
    await agent.until(lambda: shown(received).view().title == "reviewer")
    viewer.type(b"\r")
    await agent.until(lambda: shown(received).view().title == "reviewer · busy")
    viewer.type(b"\r")
    await agent.until(lambda: shown(received).text().endswith(";1R"))
    agent.driver.retitle("critic")
    await agent.until(lambda: shown(received).view().title == "critic · busy")


async def test_a_slow_viewer_skips_ahead_and_holds_up_nobody(agent):
    flood = f"input(); print(('x' * 99 + '\\n') * {VIEWER_BACKLOG // 10} + 'the end'); input()"
    await agent.spawn([sys.executable, "-c", flood])
    unblocked, late = asyncio.Event(), bytearray()

    async def send_slowly(output):
        await unblocked.wait()
        late.extend(output)

    agent.driver.attach(size=(100, 30), read_only=True, title="slow", send=send_slowly)
    viewer, received = agent.attach()
    viewer.type(b"\r")
    await agent.until(lambda: b"the end" in received[-5000:])
    unblocked.set()
    await agent.until(lambda: shown(late).text(1) == "the end")
    assert len(late) < VIEWER_BACKLOG


async def test_a_viewer_sees_the_last_output_and_a_stuck_one_is_closed_too(agent):
    await agent.spawn(["sh", "-c", "read line; echo bye"])
    viewer, received = agent.attach()
    stuck = agent.driver.attach(
        size=(100, 30), read_only=True, title="", send=lambda _: asyncio.Event().wait()
    )
    viewer.type(b"\r")
    await viewer.closed()
    await stuck.closed()
    assert "bye" in shown(received).text()


async def test_closing_a_viewer_leaves_the_agent_running(agent):
    await agent.script()
    viewer, _ = agent.attach()
    viewer.type(b"\x1b[I\x1b[<35;3;4M")
    viewer.close()
    await viewer.closed()
    await agent.until(lambda: len(agent.events) == 2)
    assert agent.hold is None  # focus and mouse reports are not typing


@pytest.mark.parametrize("is_early", [False, True], ids=["attached later", "attached before a resize"])
async def test_a_shorter_window_keeps_its_last_line(agent, is_early):
    await agent.spawn(["sh", "-c", "stty -echo; seq 50; read go; echo next; cat"], size=(100, 30))
    await agent.until(lambda: agent.driver.text().endswith("50"))
    _, received = agent.attach(size=(100, 10), read_only=True)
    if is_early:
        await agent.until(lambda: received)
        received.clear()
        agent.attach(size=(100, 40))
        await agent.until(lambda: received)
    await agent.driver.press(["enter"])
    await agent.until(lambda: b"next" in received)
    window = Screen(100, 10)
    window.feed(bytes(received))
    assert window.text(3) == "49\n50\nnext"
