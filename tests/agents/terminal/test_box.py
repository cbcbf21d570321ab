"""Delivery to an agent whose screen is read by rules."""

import asyncio
import sys

import pytest
from msgspec.structs import replace

from host_agent.kind_support.hooks import HookEvent
from host_agent.kind_support.verdicts import Outcome
from host_agent.kinds.catalog import load_kinds
from shared.errors import LongwireError
from tests.agents.terminal.rig import KINDS, frame

HELLO = frame("hello")


@pytest.mark.parametrize("text", [HELLO, frame("wrapped " * 20), frame("folded\n" * 15_000)], ids=len)
async def test_a_prompt_is_submitted_once_and_shows_as_a_turn(agent, text):
    await agent.script("--box")
    del agent.statuses[:-1]
    assert await agent.submit(text) == Outcome.TAKEN
    assert agent.prompts == [text]
    await agent.until_hold(None)
    assert agent.statuses == ["idle", "working", "idle"]


@pytest.mark.parametrize("fault", [("--burst", 0.12), ("--swallow-enters", 1)])
async def test_an_ignored_enter_is_repeated(agent, fault):
    await agent.script("--box", *fault)
    for number in range(3):
        assert await agent.deliver(frame(number)) == Outcome.TAKEN
        assert agent.prompts[number].rstrip("\n") == frame(number)
    assert len(agent.prompts) == 3


async def test_text_that_is_back_in_the_box_after_a_turn_is_not_submitted_again(agent):
    await agent.script("--box", "--swallow-enters", 1)
    submission = agent.begin(HELLO, "one")
    await agent.until(lambda: "read" in agent.stages("one"))
    agent.driver.on_event(HookEvent("Tool", "tool"))
    assert await agent.outcome(submission) == Outcome.UNKNOWN
    assert agent.prompts == []


async def test_a_frozen_agent_has_not_taken_the_text(agent, tmp_path):
    await agent.script("--box", "--frozen-while", frozen := tmp_path / "frozen")
    frozen.touch()
    submission = agent.begin(HELLO, "one")
    await agent.until_hold("not_reading")
    assert agent.stages("one") == {"pasted"}
    frozen.unlink()
    assert await agent.outcome(submission) == Outcome.TAKEN


async def test_a_lost_paste_may_be_submitted_again(agent):
    await agent.script("--box", "--lose-pastes", 1)
    assert await agent.submit(HELLO) == Outcome.NOT_TAKEN
    assert await agent.deliver(HELLO) == Outcome.TAKEN
    assert agent.prompts == [HELLO]


async def test_a_draft_holds_messages_and_a_placeholder_does_not(agent):
    await agent.script("--box", "--placeholder")
    agent.type(b"half a sentence")
    assert await agent.submit(HELLO) == Outcome.NOT_TAKEN
    await agent.until_hold("draft")
    assert await agent.submit(HELLO) == Outcome.NOT_TAKEN
    agent.type(b"\r")
    assert await agent.deliver(HELLO) == Outcome.TAKEN
    assert agent.prompts == ["half a sentence", HELLO]


async def test_an_open_dialog_gets_nothing(agent, tmp_path):
    await agent.script("--box", "--dialog-while", dialog := tmp_path / "dialog")
    dialog.touch()
    await agent.until_hold("blocked")
    assert agent.driver.state.dialog == "approval"
    assert await agent.submit(HELLO, now=True) == Outcome.NOT_TAKEN
    await agent.driver.answer(False, agent.driver.dialog_digest())
    assert await agent.deliver(HELLO) == Outcome.TAKEN
    assert (agent.events, agent.prompts) == (["denied"], [HELLO])


@pytest.mark.parametrize("options", [(), ("--box",)])
async def test_a_dialog_after_the_paste_is_left_to_the_person(agent, options):
    # With no box, only a program known to need a late Enter leaves time to see the dialog.
    kind = None if options else replace(KINDS["generic"], enter_delay=0.5)
    await agent.script(*options, "--dialog-on-paste", "keep", kind=kind)
    submission = agent.begin(HELLO)
    await agent.until_hold("blocked")
    agent.type(b"n")
    assert await agent.outcome(submission) == Outcome.TAKEN
    await agent.until(lambda: agent.prompts)
    assert (agent.events, agent.prompts) == (["denied"], [HELLO])


async def test_text_that_a_dialog_swallowed_is_not_taken(agent):
    await agent.script("--box", "--dialog-on-paste", "lose")
    submission = agent.begin(HELLO)
    await agent.until_hold("blocked")
    agent.type(b"\r")
    assert await agent.outcome(submission) == Outcome.NOT_TAKEN
    assert agent.prompts == []


@pytest.mark.parametrize(
    ("last_key", "outcome", "prompts"),
    [(b"\x15", Outcome.NOT_TAKEN, []), (b"\r", Outcome.UNKNOWN, [HELLO + "mine"])],
)
async def test_a_box_that_a_person_added_to_is_theirs(agent, last_key, outcome, prompts):
    await agent.script("--box", "--dialog-on-paste", "keep")
    submission = agent.begin(HELLO, "one")
    await agent.until_hold("blocked")
    agent.type(b"nmine")
    await agent.until_hold("draft")
    agent.type(last_key)
    assert await agent.outcome(submission) == outcome
    assert "entered" not in agent.stages("one")
    assert agent.prompts == prompts


async def test_only_the_dialog_that_was_seen_is_answered_and_only_once(agent, tmp_path):
    await agent.script("--box", "--dialog-while", dialog := tmp_path / "dialog")
    assert agent.driver.dialog_digest() is None
    dialog.touch()
    seen = await agent.until(agent.driver.dialog_digest)
    first, second = await asyncio.gather(
        *(agent.driver.answer(True, seen) for _ in "12"), return_exceptions=True
    )
    assert first is None and isinstance(second, LongwireError)
    await agent.deliver(HELLO)
    dialog.touch()
    await agent.until_hold("blocked")
    with pytest.raises(LongwireError, match="has changed"):
        await agent.driver.answer(True, seen)
    assert (agent.events, agent.prompts) == (["approved"], [HELLO])


@pytest.mark.parametrize(("way", "outcome"), [("type", Outcome.TAKEN), ("hook", Outcome.NOT_TAKEN)])
async def test_only_some_kinds_are_typed_into_while_they_work(agent, tmp_path, way, outcome):
    kind = replace(KINDS["boxed"], while_working=way)
    await agent.script("--box", "--busy-while", busy := tmp_path / "busy", kind=kind)
    busy.touch()
    await agent.until_hold("working")
    assert await agent.submit(HELLO) == Outcome.NOT_TAKEN
    assert await agent.submit(HELLO, now=True) == outcome


async def test_the_screen_wins_when_esc_fires_no_hook(agent, tmp_path):
    await agent.script("--box", "--busy-while", busy := tmp_path / "busy")
    busy.touch()
    await agent.until_hold("working")
    agent.driver.on_event(HookEvent("Tool", "tool"))
    await agent.driver.press(["esc"])
    assert await agent.deliver(HELLO) == Outcome.TAKEN


async def test_a_hook_shuts_the_gate_before_the_screen_shows_the_dialog(agent):
    await agent.script("--box")
    agent.driver.on_event(HookEvent("Blocked", "blocked"))
    assert agent.hold == "blocked"
    agent.driver.on_event(HookEvent("Stop", "stop"))
    assert agent.hold is None


async def test_a_prompts_hook_that_comes_late_does_not_undo_the_later_ones_of_its_turn(agent):
    await agent.script("--box")
    for later, hold in (("blocked", "blocked"), ("stop", None)):
        agent.driver.on_event(HookEvent("Later", later, turn="first"))
        agent.driver.on_event(HookEvent("Prompt", "prompt", turn="first"))
        assert agent.hold == hold
    agent.driver.on_event(HookEvent("Later", "stop", turn="second"))
    agent.driver.on_event(HookEvent("Prompt", "prompt", turn="first"))
    assert agent.hold is None
    agent.driver.on_event(HookEvent("Prompt", "prompt", turn="third"))
    assert agent.hold == "working"
    agent.driver.on_event(HookEvent("Later", "blocked"))
    agent.driver.on_event(HookEvent("Prompt", "prompt"))
    assert agent.hold == "blocked", "even with no word of which turn it is from"


async def test_a_screen_that_is_not_recognised_is_not_typed_into(agent):
    program = r"printf '────────\n❯ \0337\n────────\0338'; read line; printf '\033[2JNew look'; sleep 600"
    await agent.spawn(["sh", "-c", program], KINDS["boxed"])
    await agent.until_hold(None)
    agent.type(b"\r")
    await agent.until_hold("unknown_screen")
    assert await agent.submit(HELLO) == Outcome.NOT_TAKEN


async def test_a_turn_between_two_looks_still_counts(agent):
    turn = r"\033]7501;state=working\007\033]7501;state=done\007"
    program = rf"stty -echo; printf '────────\n❯ \0337\n────────\0338'; read line; printf '{turn}'; sleep 600"
    await agent.spawn(["sh", "-c", program], KINDS["boxed"])
    await agent.until_hold(None)
    agent.statuses.clear()
    agent.type(b"\r")
    await agent.until(lambda: agent.statuses[-2:] == ["working", "idle"])


SLOW_TO_READ = """
import os, select, signal, time, tty
tty.setraw(0)
os.write(1, b"esc to interrupt")
select.select([0], [], [])
time.sleep(0.6)
first = os.read(0, 9)
os.write(1, b"\\r\\nonce more")
forgotten, last = os.read(0, 9), os.read(0, 9)
os.write(1, b"\\x1b[2J\\x1b[Hstopped after %d, %d, %d" % (len(first), len(forgotten), len(last)))
signal.pause()
"""


async def test_interrupt_keys_go_one_by_one_and_the_last_again_until_the_turn_ends(agent):
    rule = {"name": "spinner", "status": "working", "text": "esc to interrupt"}
    rules = [rule, {"name": "prompt", "status": "idle", "text": "stopped"}]
    table = {"interrupt_keys": ["esc", "esc"], "interrupt_again": "once more", "rules": rules}
    await agent.spawn([sys.executable, "-I", "-c", SLOW_TO_READ], kind=load_kinds({"slow": table})["slow"])
    await agent.until(lambda: "esc to" in agent.driver.text() and agent.hold == "working")
    await agent.driver.interrupt()
    await agent.until(lambda: "stopped" in agent.driver.text())
    assert "stopped after 1, 1, 1" in agent.driver.text()
