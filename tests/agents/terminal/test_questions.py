"""An answer of one's own, typed into a question on the screen."""

import sys

import pytest

from host_agent.agents.terminal.answering import dialogs
from host_agent.kinds.catalog import load_kinds

ASKS = """
import os, tty
tty.setraw(0)
os.write(1, b"Which sign? 2. Your own")
assert os.read(0, 9) == b"2"
os.write(1, b"\\r\\nYours: ")
answer = os.read(0, 99)[6:-6]
os.write(1, answer)
assert os.read(0, 9) == b"\\r"
os.write(1, b"\\x1b[H\\x1b[2Jgot " + answer)
os.read(0, 9)
"""
RULE = {"name": "asks", "status": "blocked", "dialog": "question", "text": "^Which"}
KIND = load_kinds({"asks": {"own_answer": r"(\d)\. Your own", "rules": [RULE]}})["asks"]


@pytest.mark.parametrize("answer", ["plus, please", "+"])
async def test_it_is_entered_once_it_shows_even_if_it_has_no_letters(agent, monkeypatch, answer):
    monkeypatch.setattr(dialogs, "_ANNOUNCED", 0.1)
    await agent.spawn([sys.executable, "-I", "-c", ASKS], KIND)
    await agent.until_hold("blocked")
    assert "Which sign?" in await agent.driver.answer_question(answer, None)
    await agent.until(lambda: agent.driver.text().endswith(f"got {answer}"))
