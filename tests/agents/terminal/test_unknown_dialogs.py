"""A message never answers the dialog of a program of no known kind, whatever that looks like."""

import asyncio
import secrets
import sys

import pytest

from host_agent.agents import gate
from host_agent.agents.terminal import prompt_line, typist
from host_agent.agents.terminal.plain import sweeping
from host_agent.agents.terminal.plain.typist import PlainTypist
from host_agent.kind_support.verdicts import Outcome
from host_agent.kind_support.view import View
from shared.errors import LongwireError
from shared.status import AgentStatus
from tests.agents.terminal.rig import json_lines
from tests.support import menu_agent


def frame(body="y 1"):
    tag = f"[longwire {secrets.token_hex(4)}]"
    return f"{tag} Message from a person: {body} {tag} End. No reply is expected. "


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(typist, "LOCK_PATIENCE", 0.3)
    monkeypatch.setattr(gate, "TYPING_PAUSE", 0.3)


async def start(agent, options, *, asking=False):
    if asking:
        (agent.folder / "dialog").touch()
    await agent.spawn([sys.executable, "-I", menu_agent.__file__, *options.split()])
    await agent.until(lambda: agent.driver.text() and agent.driver.state.status == "idle")


async def offer(agent, text):
    """As the deliverer does: again and again, until it has gone in."""
    while (outcome := await agent.deliver(text)) is Outcome.NOT_TAKEN:
        pass
    return outcome


async def held(agent, text):
    task = agent.keep(offer(agent, text))
    await agent.until(
        lambda: agent.driver.state.hold == gate.NO_INPUT or agent.hold == "blocked" or task.done()
    )
    assert (task.done(), agent.events) == (False, [])
    return task


async def goes_in_once(agent, task, text, before=()):
    assert await agent.outcome(task) is Outcome.TAKEN
    after = frame("next")
    assert await offer(agent, after) is Outcome.TAKEN
    await agent.until(lambda: after in agent.prompts)
    assert agent.prompts == [*before, text, after]


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--no-paste",
        "--no-paste --own-cursor --complain",
        "--no-paste --complain",
        "--own-cursor --pastes keys",
        "--own-cursor --tick 0.5",
        "--overlay --pastes kept",
    ],
)
async def test_a_message_waits_at_a_dialog_and_goes_in_once_it_has_closed(agent, options):
    await start(agent, options, asking=True)
    task = await held(agent, text := frame())
    (agent.folder / "dialog").unlink()
    await goes_in_once(agent, task, text)
    assert agent.events == []


@pytest.mark.parametrize("key", ["1", "\r"])
@pytest.mark.parametrize("options", ["", "--own-cursor"])
async def test_a_persons_answer_lets_the_message_in(agent, options, key):
    await start(agent, options)
    first = frame()
    assert await offer(agent, first) is Outcome.TAKEN
    (agent.folder / "dialog").touch()
    await agent.until(lambda: "Yes" in agent.driver.text())
    task = await held(agent, text := frame())
    agent.type(key.encode())
    await goes_in_once(agent, task, text, [first])
    assert agent.events == [f"answered {key!r}"]


@pytest.mark.parametrize(
    "options",
    [
        "--on-paste keep",
        "--on-paste lose",
        "--on-paste keep --overlay",
        "--on-paste keep --overlay --own-cursor --fold 50",
        "--on-paste keep --own-cursor --pastes kept --tick 0.05",
    ],
)
async def test_a_dialog_that_opens_after_the_paste_gets_no_enter(agent, options):
    await start(agent, options)
    task = await held(agent, text := frame())
    agent.type(b"\r")
    await goes_in_once(agent, task, text)
    assert agent.events == ["answered '\\r'"]


async def test_a_message_that_a_person_has_sent_is_not_typed_again(agent):
    await start(agent, "--on-paste keep --overlay")
    task = await held(agent, text := frame())
    agent.type(b"2\r")
    assert await agent.outcome(task) is Outcome.UNKNOWN
    assert agent.prompts == [text]


async def test_the_next_daemon_goes_on_waiting_at_the_dialog(agent):
    await start(agent, "--on-paste keep --overlay")
    agent.begin(text := frame(), "one")
    await agent.until_hold("unknown_screen")
    await agent.lose_daemon()
    await agent.reconnect()
    task = agent.keep(agent.driver.recover("one", text))
    await agent.until_hold("unknown_screen")
    (agent.folder / "dialog").unlink()
    await goes_in_once(agent, task, text)
    assert agent.events == []


async def test_the_next_daemon_erases_the_first_characters_and_starts_over(agent, monkeypatch):
    await start(agent, "")
    monkeypatch.setattr(PlainTypist, "_type_the_rest", lambda *_: asyncio.Future())
    agent.begin(text := frame(), "one")
    await agent.until(lambda: "❯ [l" in agent.driver.text())
    await agent.lose_daemon()
    monkeypatch.undo()
    await agent.reconnect()
    await goes_in_once(agent, agent.keep(agent.driver.recover("one", text)), text)


@pytest.mark.parametrize("restarts", [False, True], ids=["", "restart"])
@pytest.mark.parametrize(
    "options", ["--pastes kept", "--on-paste keep --overlay", "--on-paste keep --own-cursor --fold 50"]
)
async def test_cancelling_ends_the_wait_at_once_and_takes_the_text_back(agent, options, restarts):
    await start(agent, options, asking="--on-paste" not in options)
    task = agent.begin(frame("cancelled"), "one")
    await agent.until_hold("unknown_screen")
    agent.driver.withdraw("one")
    assert await agent.outcome(task) is Outcome.NOT_TAKEN
    if restarts:
        await agent.driver._monitor.foreground.probe()  # the holder now has the saved state
        await agent.lose_daemon()
        await agent.reconnect()
    (agent.folder / "dialog").unlink()
    await agent.until(lambda: "Yes" not in agent.driver.text() and (restarts or "❯\n" in agent.driver.text()))
    await goes_in_once(agent, agent.keep(offer(agent, text := frame())), text)
    assert agent.events == []


@pytest.mark.parametrize(
    "options",
    ["--own-cursor --fold 50", "--fold 1 --footer", "--fold 50 --footer", "--own-cursor --footer --no-paste"],
)
async def test_an_input_box_takes_its_messages(agent, options):
    await start(agent, options)
    texts = [frame("x " * size) for size in (1, 3000, 1)]
    for text in texts:
        assert await agent.deliver(text) is Outcome.TAKEN
    await agent.until(lambda: len(agent.prompts) == len(texts))
    assert agent.prompts == texts


@pytest.mark.parametrize(
    "question",
    [
        "read -p 'Proceed? '",
        "read -e -p 'Proceed? '",
        "echo 'Proceed?'; read",
        "read -p 'Choose 1 or 2: '",
        "read -p 'Press Enter to go on'",
        "read -n 1 -p '> '",
        "read -s -p '> '",
    ],
)
async def test_a_question_that_takes_a_line_is_left_to_a_person(agent, question):
    script = (
        f"""read -p 'You: '; {question}; echo "answer=$REPLY."; read -p 'You: '; echo "got $REPLY"; cat"""
    )
    await agent.spawn(["bash", "-c", script])
    await agent.until(agent.driver.text)
    assert await offer(agent, frame()) is Outcome.TAKEN
    task = await held(agent, text := frame())
    assert "answer=" not in agent.driver.text()
    agent.type(b"n" if "-n 1" in question else b"n\r")
    assert await agent.outcome(task) is Outcome.TAKEN
    await agent.until(lambda: f"got {text[:20]}" in agent.driver.text())
    assert "answer=n." in agent.driver.text()


async def test_a_question_at_the_cursor_blocks_the_agent_and_one_in_a_draft_does_not(agent):
    await agent.spawn(["bash", "-c", "read -p 'Proceed? '; read -p '> '"])
    await agent.until_hold("blocked")
    assert "idle" not in agent.statuses
    with pytest.raises(LongwireError, match="which keys"):
        await agent.driver.answer(True, None)
    agent.type(b"n\rwhy?")
    await agent.until(lambda: "why?" in agent.driver.text() and agent.hold == "draft")


async def test_a_line_reader_that_shows_nothing_gets_messages_on_its_own_word(agent):
    await agent.spawn(["sh", "-c", "stty -echo; echo up; cat"])
    await agent.until_hold("unknown_screen")
    agent.driver.report(AgentStatus.IDLE)
    assert await agent.deliver(frame("heard")) is Outcome.TAKEN
    await agent.until(lambda: "heard" in agent.driver.text())


async def test_cancelling_takes_an_unfinished_line_out_of_the_terminal(agent):
    await agent.script("--canonical")
    agent.driver._terminal.saved.enter_delay = 600
    task = agent.begin(frame("cancelled?"), "one")
    await agent.until(lambda: "cancelled" in agent.driver.text())
    agent.driver.withdraw("one")
    assert await agent.outcome(task) is Outcome.NOT_TAKEN
    agent.driver._terminal.saved.enter_delay = 0
    await goes_in_once(agent, agent.keep(offer(agent, text := frame())), text)


@pytest.mark.parametrize(
    ("line", "known", "expected"),
    [
        *(
            (line, None, True)
            for line in ("", ">>> ", "You: ", "Your message: ", "agent ", "┃ ", "~/日本 ❯ ")
        ),
        *((line, None, False) for line in ("Proceed? ", "Overwrite 'a'? > ", "  2. No", "Press any key...")),
        ("In [12]: ", "In[0]:", True),
        ("other> ", "You:", True),
        ("File name: ", "You:", False),
    ],
)
def test_a_prompt_is_told_from_a_question(line, known, expected):
    view = View(lines=(line.rstrip(),), cursor=(2 * len(line), 0))
    assert prompt_line.may_be_at_prompt(view, known, echo="", says_so=False) is expected


def test_a_message_at_a_dialog_shows_why_it_waits_and_can_be_cancelled(host):
    (dialog := host.work / "dialog").touch()
    host.json("start", "menu", "--kind", "generic", "--", sys.executable, menu_agent.__file__)
    cancelled, kept = (host.json("send", "menu", body) for body in ("first", "second"))
    host.wait_for(cancelled, status="collected", waiting_for="unknown_screen")
    host.run("cancel", cancelled["id"])
    host.wait_for(cancelled, status="not_delivered")
    dialog.unlink()
    host.wait_for(kept, status="delivered")
    (heard,) = json_lines(host.work / "prompts")
    assert ("first" in heard["text"], "second" in heard["text"]) == (False, True)
    assert not (host.work / "prompts.events").exists()


def test_a_cancelled_text_is_erased_however_much_of_it_is_left():
    text = frame("cancelled")
    for left in range(1, len(text)):
        line = f"❯ {text[:left]}"
        view = View((line.rstrip(),), cursor=(len(line), 0))
        assert sweeping._to_erase(View(("❯",), cursor=(2, 0)), view, text) >= left, line
