"""A program of no known kind that waits at a menu or a question is blocked: not idle, and not typed to."""

import sys

import pytest

from host_agent.agents import gate
from host_agent.agents.terminal.dialog_signs import shows_dialog
from host_agent.kind_support.verdicts import Outcome
from host_agent.kind_support.view import View
from tests.agents.terminal.rig import frame
from tests.agents.terminal.test_unknown_dialogs import offer, start
from tests.support.team import wait_for_job

MENU = r"printf 'Select an action:\n  1) Deploy\n  2) Delete\n'; read -p '> '"
ANY_KEY = r"echo 'Press any key to continue'; read -s -n 1"
POINTER = r"printf '\e[?25l❯ Deploy\n  Delete\n'; read -s -n 1; printf '\e[?25h'"


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(gate, "TYPING_PAUSE", 0.3)


async def run(agent, *steps):
    script = "; ".join([*steps, 'echo "answer=$REPLY."', """read -p '> '; echo "got $REPLY"; cat"""])
    await agent.spawn(["bash", "-c", script])
    await agent.until(agent.driver.text)


async def is_left_to_a_person(agent, question):
    waiting = agent.keep(offer(agent, frame("next")))
    await agent.until(lambda: agent.hold == "blocked" or waiting.done())
    assert not waiting.done()
    agent.type(b"2" if "-n 1" in question else b"2\r")
    assert await agent.outcome(waiting) is Outcome.TAKEN
    await agent.until(lambda: "got [longwire" in agent.driver.text())
    assert "answer=2." in agent.driver.text()


@pytest.mark.parametrize(
    "question", [MENU, ANY_KEY, POINTER, "read -p 'Target branch: '", "read -s -n 1 -p '[a]bort [r]etry >'"]
)
async def test_a_turn_that_stops_at_one_is_not_over(agent, question):
    await run(agent, "read -p '> '", question)
    assert await agent.deliver(frame("go")) is Outcome.TAKEN
    await agent.until(lambda: agent.driver.state.status != "working")
    assert agent.statuses[-2:] == ["working", "blocked"]
    await is_left_to_a_person(agent, question)


@pytest.mark.parametrize("question", [MENU, ANY_KEY, "read -p 'Name: '"])
async def test_one_before_the_first_prompt_gets_no_message_and_no_knock(agent, question):
    await run(agent, question)
    await is_left_to_a_person(agent, question)


@pytest.mark.parametrize("options", ["", "--own-cursor", "--overlay"])
async def test_so_is_a_menu_on_a_screen_that_the_program_draws(agent, options):
    await start(agent, f"--numbered {options}")
    first, second = frame("go"), frame("next")
    assert await agent.deliver(first) is Outcome.TAKEN
    (agent.folder / "dialog").touch()
    await agent.until_hold("blocked")
    agent.type(b"1")
    assert await agent.deliver(second) is Outcome.TAKEN
    await agent.until(lambda: agent.prompts == [first, second])


@pytest.mark.parametrize("prompt", ["", "You: "])
async def test_an_answer_with_no_newline_is_no_question(agent, prompt):
    await agent.spawn(["bash", "-c", f"echo up; while read -p '{prompt}'; do printf 'It is done.'; done"])
    await agent.until(agent.driver.text)
    assert await agent.deliver(frame("go")) is Outcome.TAKEN
    await agent.until(lambda: "It is done" in agent.driver.text() and agent.driver.state.status != "working")
    assert agent.driver.state.status == "idle"


async def test_half_an_answer_doesnt_end_the_turn(agent):
    await run(agent, "read -p 'Which branch? '")
    await agent.until_hold("blocked")
    agent.type(b"ma")
    await agent.until(lambda: "? ma" in agent.driver.text() and agent.driver.state.status != "working")
    assert "idle" not in agent.statuses


@pytest.mark.parametrize(
    "screen",
    [
        "Tips for getting started:\n1. Ask questions\n2. Be specific\n> ",
        "Next steps:\n1. Select a model\n2. Pick a name\n> ",
        "Select one:\n1) a\n2) b\n> 1\n> ",
        "It says: press any key to continue.\n> ",
        "> 1. Parse\n  2. Check\nDone.\n> ",
        "You: ",
        "Your message: ",
    ],
)
def test_a_prompt_under_a_list_is_no_menu(screen):
    lines = screen.split("\n")
    view = View(tuple(map(str.rstrip, lines)), (len(lines[-1]), len(lines) - 1))
    assert not shows_dialog(view, known=None, echo="")


def test_a_job_stays_open_at_its_agents_menu_and_ends_once_that_is_answered(host):
    program = "while input('> '): print('Choose:\\n1. Deploy\\n2. Delete'); print('chose', input('> '))"
    job = host.json(
        "delegate", "go", "--kind", "generic", "--name", "asker", "--", sys.executable, "-c", program
    )
    wait_for_job(host, job, waiting_for="blocked")
    host.json("keys", "asker", "1", "enter")
    assert "chose 1" in wait_for_job(host, job, status="done")["result"]
