"""Delivery to a program whose screen says nothing."""

import asyncio
import itertools
import shutil
import sys
import time

import pytest

from host_agent.agents import gate
from host_agent.agents.driver import Capacity
from host_agent.agents.terminal.plain import unread_input
from host_agent.agents.terminal.plain.typist import PlainTypist
from host_agent.kind_support.verdicts import Outcome
from host_agent.terminal.holder import wire
from host_agent.terminal.holder.system import CANONICAL_LIMIT
from shared.errors import LongwireError
from shared.status import AgentStatus
from tests.agents.terminal.rig import frame
from tests.support.servers import wait_until

HELLO = frame("hello")
sees_readers = pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows who waits for a terminal")


@pytest.mark.parametrize("options", [(), ("--no-paste",), ("--canonical",)])
async def test_a_prompt_is_submitted_once_and_shows_as_a_turn(agent, options):
    await agent.script(*options)
    del agent.statuses[:-1]
    assert await agent.submit(HELLO) == Outcome.TAKEN
    await agent.until(lambda: agent.prompts and agent.hold is None)
    assert agent.prompts == [HELLO]
    # A program that gets no core for 200 ms shows more than one.
    assert set(itertools.pairwise(agent.statuses)) == {("idle", "working"), ("working", "idle")}


async def test_a_silent_program_becomes_idle_by_itself(agent):
    await agent.spawn(["sleep", "600"])
    assert agent.hold == "starting"
    await agent.until_hold(None)


@pytest.mark.parametrize("size", [1023, 4097, 5000, 100_000])
async def test_a_long_text_arrives_whole(agent, size):
    await agent.script()
    text = frame(("línea\t日本語 0123456789\n" * size)[:size])
    assert await agent.submit(text) == Outcome.TAKEN
    assert await agent.until(lambda: agent.prompts) == [text]


async def test_a_line_reader_gets_nothing_that_would_be_split_or_cut(agent):
    await agent.script("--canonical")
    assert await agent.driver.capacity() == Capacity(multiline=False, max_bytes=CANONICAL_LIMIT)
    assert await agent.submit(frame("two\nlines")) == Outcome.NOT_TAKEN
    assert await agent.submit("x" * (CANONICAL_LIMIT + 1)) == Outcome.NOT_TAKEN
    assert await agent.submit("x" * CANONICAL_LIMIT) == Outcome.TAKEN
    assert await agent.until(lambda: agent.prompts) == ["x" * CANONICAL_LIMIT]


async def test_an_enter_that_became_a_newline_is_repeated_and_later_ones_wait(agent):
    await agent.script("--burst", 0.12)
    texts = [frame(number) for number in range(100)]
    for text in texts:
        assert await agent.deliver(text) == Outcome.TAKEN
    await agent.until(lambda: len(agent.prompts) >= len(texts))
    assert [prompt.rstrip("\n") for prompt in agent.prompts] == texts
    assert sum(prompt.endswith("\n") for prompt in agent.prompts) <= 1


async def test_a_swallowed_enter_does_not_count(agent):
    await agent.script("--swallow-enters", 1)
    for number in range(2):
        assert await agent.deliver(frame(number)) == Outcome.TAKEN
        assert len(agent.prompts) == number + 1
    assert agent.prompts == [frame(0), frame(1)]


async def test_a_second_enter_is_not_left_waiting_for_the_next_question(agent, tmp_path):
    program = f"""
import os, select, time, tty
tty.setraw(0); os.write(1, b"> ")
while (key := os.read(0, 1)) != b"\\r": os.write(1, key)
os.write(1, b"\\r\\n")
while not os.path.exists({str(tmp_path / "go")!r}): time.sleep(0.01)
print("answered" if select.select([0], [], [], 0)[0] else "unanswered", flush=True); time.sleep(600)
"""
    await agent.spawn([sys.executable, "-c", program])
    await agent.until(agent.driver.text)
    assert await agent.deliver(HELLO) == (Outcome.TAKEN if sys.platform == "linux" else Outcome.UNKNOWN)
    (tmp_path / "go").touch()
    await agent.until(lambda: "answered" in agent.driver.text())
    assert "unanswered" in agent.driver.text()


@pytest.mark.parametrize("options", [(), ("--canonical",)])
async def test_a_frozen_program_has_not_taken_the_text(agent, tmp_path, options):
    await agent.script("--frozen-while", frozen := tmp_path / "frozen", *options)
    frozen.touch()
    submission = agent.begin(HELLO)
    await agent.until_hold("not_reading")
    assert not submission.done()
    frozen.unlink()
    assert await agent.outcome(submission) == Outcome.TAKEN
    assert await agent.until(lambda: agent.prompts) == [HELLO]


async def test_input_that_ctrl_c_discards_does_not_count_as_read(agent, input_stays):
    await agent.spawn(["sh", "-c", "trap '' INT; echo up; sleep 600"])
    await agent.until(lambda: agent.driver.text() and not agent.hold)
    submission = agent.begin(HELLO)
    await agent.until_hold("not_reading")
    agent.type(b"\x03")
    assert await agent.outcome(submission) == Outcome.UNKNOWN


async def test_a_draft_is_left_alone_until_it_is_sent(agent, monkeypatch):
    await agent.script()
    agent.type(b"half a sent")
    await agent.until_hold("draft")
    assert await agent.submit(HELLO) == Outcome.NOT_TAKEN
    with monkeypatch.context() as patch:
        patch.setattr(gate, "TYPING_PAUSE", 600)  # or it could be over before anyone had looked
        agent.type(b"ence\r")
        await agent.until_hold("typing")
    agent.driver._monitor.look()
    assert await agent.deliver(HELLO) == Outcome.TAKEN
    await agent.until(lambda: len(agent.prompts) == 2)
    assert agent.prompts == ["half a sentence", HELLO]


async def test_keys_typed_during_a_submission_come_after_it(agent):
    await agent.script("--swallow-enters", 1)
    submission = agent.begin(HELLO, "one")
    await agent.until(lambda: "pasted" in agent.stages("one"))
    agent.type(b"mine")
    assert await agent.outcome(submission) == Outcome.TAKEN
    await agent.until(lambda: agent.driver.text().endswith("> mine"))
    assert agent.prompts == [HELLO]


async def frozen_after_a_prompt(agent, frozen):
    """Its next message is pasted whole, since it has taken one on this screen."""
    await agent.script("--frozen-while", frozen)
    assert await agent.submit(frame("first")) == Outcome.TAKEN
    await agent.until_hold(None)
    agent.driver._terminal.saved.waits_visibly = False
    agent.log.unlink()
    frozen.touch()


async def test_a_persons_addition_is_never_submitted(agent, tmp_path, input_stays):
    await frozen_after_a_prompt(agent, frozen := tmp_path / "frozen")
    submission = agent.begin(HELLO, "one")
    await agent.until_hold("not_reading")
    agent.type(b"mine")
    frozen.unlink()
    assert await agent.outcome(submission) == Outcome.UNKNOWN
    assert "entered" not in agent.stages("one")


async def test_a_busy_program_gets_its_messages_afterwards(agent, tmp_path):
    await agent.script("--busy-while", busy := tmp_path / "busy")
    busy.touch()
    await agent.until_hold("working")
    assert await agent.submit(HELLO, now=True) == Outcome.NOT_TAKEN
    busy.unlink()
    for number in range(4):
        assert await agent.deliver(frame(number)) == Outcome.TAKEN
    await agent.until(lambda: agent.prompts == [frame(number) for number in range(4)])


async def test_a_question_is_not_answered_by_a_message(agent, tmp_path):
    await agent.script("--dialog-while", dialog := tmp_path / "dialog")
    dialog.touch()
    await agent.until_hold("blocked")
    assert await agent.submit(HELLO) == Outcome.NOT_TAKEN
    assert agent.events == []
    agent.type(b"n")
    assert await agent.deliver(HELLO) == Outcome.TAKEN
    assert await agent.until(lambda: agent.prompts) == [HELLO]
    assert agent.events == ["denied"]


async def test_a_message_that_ends_like_a_question_is_not_one(agent):
    await agent.script("--burst", 0.12)
    for _ in range(2):
        assert await agent.deliver(frame("ship it? [y/n]")) == Outcome.TAKEN
    await agent.until(lambda: len(agent.prompts) == 2)


async def test_a_question_of_one_key_is_answered_without_enter(agent, tmp_path):
    await agent.script("--dialog-while", dialog := tmp_path / "dialog")
    dialog.touch()
    await agent.until_hold("blocked")
    await agent.driver.answer(True, agent.driver.dialog_digest())
    assert await agent.deliver(HELLO) == Outcome.TAKEN
    assert await agent.until(lambda: agent.prompts) == [HELLO]
    assert agent.events == ["approved"]


@pytest.mark.parametrize("imports", ["", "import readline;"])
async def test_a_question_that_takes_a_line_is_answered_with_enter(agent, imports):
    await agent.spawn([sys.executable, "-c", f"{imports}print('got', input('Sure? (y/n) ')); input()"])
    await agent.until_hold("blocked")
    await agent.driver.answer(False, None)
    await agent.until(lambda: "got n" in agent.driver.text())


async def test_nothing_is_typed_into_a_shell_that_the_program_turned_into(agent):
    await agent.spawn(["sh", "-c", "echo up; sh -i; echo back; exec cat"])
    await agent.until_hold("shell")
    assert await agent.submit(HELLO) == Outcome.NOT_TAKEN
    agent.type(b"exit\r")
    assert await agent.deliver(HELLO) == Outcome.TAKEN


async def test_a_report_replaces_the_guess_and_outlasts_the_daemon(agent):
    await agent.script()
    agent.driver.report(AgentStatus.WORKING)
    await agent.driver._terminal.link.request(wire.ATTENTION)  # so the holder has read the report
    await agent.lose_daemon()
    await agent.reconnect()
    assert (agent.hold, agent.driver.state.signal) == ("working", "its own report")
    agent.driver.report(AgentStatus.IDLE)
    assert await agent.submit(HELLO) == Outcome.TAKEN
    assert agent.driver.state.status == "working"
    agent.driver.report(AgentStatus.IDLE)
    assert agent.hold is None


async def test_a_program_that_exits_on_its_prompt_has_taken_it(agent):
    await agent.script("--exit-after", 1)
    assert await agent.submit(HELLO) == Outcome.TAKEN
    await agent.until_hold("exited")
    assert agent.driver.state.exit_code == 7
    assert await agent.submit(HELLO) == Outcome.NOT_TAKEN


async def test_a_batch_of_keys_is_sent_whole_or_not_at_all(agent):
    await agent.script("--exit-after", 1)
    with pytest.raises(LongwireError) as refusal:
        await agent.driver.press(["a", "nope"])
    assert refusal.value.code == "unknown_key"
    await agent.driver.press(["é", "x", "backspace", "!", "enter"])
    await agent.until_hold("exited")
    assert agent.prompts == ["é!"]
    with pytest.raises(LongwireError) as refusal:
        await agent.driver.press(["a"])
    assert refusal.value.code == "send_failed"


async def run(agent, program):
    await agent.spawn([sys.executable, "-c", program])
    await agent.until(lambda: agent.driver.text() and not agent.hold)


@sees_readers
@pytest.mark.parametrize("modes", ["", "\x1b[?2004h"], ids=["plain", "paste mode"])
async def test_a_program_that_thinks_after_a_newline_is_offered_no_second_enter(agent, modes):
    program = f"""
import os, select, time, tty
tty.setraw(0); os.write(1, {modes.encode()!r} + b"> ")
while (key := os.read(0, 1)) != b"\\r": os.write(1, key)
os.write(1, b"\\r\\n")
while not select.select([0], [], [], 0)[0]: time.sleep(0.1)
os.write(1, b"Run it? [Y/n] "); os.read(0, 1); os.write(1, b"approved"); time.sleep(600)
"""
    await run(agent, program)
    assert await agent.submit(HELLO, submission="one") == Outcome.TAKEN
    assert (agent.folder / "journal").read_text().count("entered one") == 1
    assert "Run it?" not in agent.driver.text()


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
async def test_a_line_editor_that_reads_while_it_thinks_gets_no_empty_prompt(agent):
    program = """
const lines = require("readline").createInterface({input: process.stdin, output: process.stdout});
let count = 0;
lines.on("line", () => { count++; setTimeout(() => console.log(`got ${count}`), 1000) }).prompt();
"""
    await agent.spawn([shutil.which("node"), "-e", program])
    await agent.until(agent.driver.text)
    assert await agent.deliver(HELLO) == Outcome.TAKEN
    await agent.until(lambda: "got" in agent.driver.text())
    assert "got 1" in agent.driver.text()


@sees_readers
async def test_a_newline_without_paste_mode_is_followed_up_if_nothing_else_is_going_on(agent):
    await agent.script("--burst", 0.12, "--no-paste")
    for number in range(2):
        assert await agent.deliver(frame(number)) == Outcome.TAKEN
    await agent.until(lambda: len(agent.prompts) == 2)
    assert [prompt.rstrip("\n") for prompt in agent.prompts] == [frame(0), frame(1)]


async def test_a_line_that_may_still_stand_at_the_prompt_is_not_delivered(agent, tmp_path, monkeypatch):
    look = PlainTypist._still_at_prompt

    async def look_through_a_stall(typist, at_enter):
        monkeypatch.undo()
        over = time.monotonic() + unread_input.LONGEST_DELAY
        asyncio.get_running_loop().call_soon(wait_until, lambda: time.monotonic() > over, "the stall's end")
        return await look(typist, at_enter)

    monkeypatch.setattr(PlainTypist, "_still_at_prompt", look_through_a_stall)
    await agent.script("--burst", 600, "--no-paste", "--busy-while", tmp_path / "never")
    assert await agent.submit(HELLO) == Outcome.UNKNOWN


ASKS_LATE = """
import os, time
{}
while not os.path.exists("go"): time.sleep(0.01)
print("answer:", input("Delete everything? [Y/n] "))
print("prompt:", input("> ")); time.sleep(600)
"""


@pytest.mark.parametrize("has_read", [pytest.param(True, marks=sees_readers), False])
async def test_a_message_does_not_wait_in_the_terminal_for_a_question(agent, has_read):
    await run(agent, ASKS_LATE.format("input('> ')" if has_read else "print('up')"))
    if has_read:
        async with asyncio.timeout(30):
            while (await agent.driver._terminal.link.request(wire.ATTENTION))[0] < wire.WAITING:
                await asyncio.sleep(0.01)
        assert await agent.deliver(frame("first")) == Outcome.TAKEN
    submission = agent.begin(HELLO)
    await agent.until_hold("working" if has_read else "not_reading")
    (agent.folder / "go").touch()
    assert await agent.outcome(submission) == Outcome.NOT_TAKEN
    await agent.until_hold("blocked")
    assert agent.driver.text().count("hello") == (not has_read)
    agent.type(b"n\r")
    await agent.until(lambda: "answer: n\n" in agent.driver.text())
    assert await agent.deliver(HELLO) == Outcome.TAKEN
    await agent.until(lambda: "prompt: " + HELLO.strip() in agent.driver.text())


async def test_a_message_that_a_question_swallowed_is_not_delivered(agent, input_stays, monkeypatch):
    async def blind(typist, operation):
        return wire.UNSURE if operation == wire.ATTENTION else wire.NOTHING

    await run(agent, ASKS_LATE.format("print('up')"))
    monkeypatch.setattr(PlainTypist, "_ask", blind)
    submission = agent.begin(HELLO)
    await agent.until_hold("not_reading")
    (agent.folder / "go").touch()
    assert await agent.outcome(submission) == Outcome.UNKNOWN


@pytest.mark.parametrize("size", [10, 100_000])
async def test_a_paste_that_was_taken_back_arrives_whole_and_once(agent, tmp_path, size):
    await frozen_after_a_prompt(agent, frozen := tmp_path / "frozen")
    submission = agent.begin(text := frame("x" * size))
    await agent.until(lambda: "taken_back" in (agent.folder / "journal").read_text())
    frozen.unlink()
    assert await agent.outcome(submission) == Outcome.TAKEN
    assert await agent.until(lambda: agent.prompts) == [text]


async def test_a_persons_keys_are_never_taken_back(agent, tmp_path, input_stays):
    await agent.script("--frozen-while", frozen := tmp_path / "frozen")
    frozen.touch()
    agent.begin(HELLO)
    await agent.until_hold("not_reading")
    agent.type(b"mine")
    assert (await agent.driver._terminal.link.request(wire.TAKE_BACK))[0] == wire.NOTHING
    frozen.unlink()
    await agent.until(lambda: agent.driver.text().endswith("mine"))


async def test_approving_a_reported_block_says_how_to_answer_it(agent):
    await agent.script()
    agent.driver.report(AgentStatus.BLOCKED)
    with pytest.raises(LongwireError, match=r"reported itself.*longwire keys.*longwire attach"):
        await agent.driver.answer(True, None)


BUSY_THEN_ASKS = """
import os, time, tty
tty.setraw(0)
os.write(1, b"\\x1b[?2004h> ")
os.read(0, 9999)
end = time.monotonic() + 0.05
while time.monotonic() < end:
    pass
os.write(1, b"\\r\\nDelete everything? [Y/n] ")
os.write(1, b"\\r\\ngot %r" % os.read(0, 1))
os.read(0, 1)
"""


async def test_enter_waits_while_the_program_is_busy_with_the_paste(agent):
    await agent.spawn([sys.executable, "-I", "-c", BUSY_THEN_ASKS])
    await agent.until(lambda: agent.driver.text().startswith(">") and agent.hold is None)
    agent.begin(frame("hello"))
    await agent.until(lambda: agent.hold == "blocked" or "got" in agent.driver.text())
    agent.type(b"n")
    await agent.until(lambda: "got" in agent.driver.text())
    assert "got b'n'" in agent.driver.text()
