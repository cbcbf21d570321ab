import pytest

from host_agent.terminal.keystrokes import Keystrokes


@pytest.mark.parametrize(
    ("typed", "has_draft"),
    [
        ("half", True),
        ("sent\r", False),
        ("sent\rmore", True),
        ("gone\x03", False),
        ("gone\x15", False),
        ("gone\x1b[99;5u", False),
        ("gone\x1b[27;5;117~", False),
        ("sent\x1b[13u", False),
        ("shift enter\x1b[13;2u", True),
        ("日本\x7f", True),
        ("日本\x7f\x7f", False),
        ("ab\x1b[D\x7f\x7f", True),
        ("\x1b[200~pasted\r\x1b[201~", True),
        ("\x1b[A", True),
        ("\x1b", False),
        ("\x1b[97;1:3u", False),
    ],
)
def test_a_draft_lasts_until_it_is_sent_cleared_or_erased(typed, has_draft):
    person = Keystrokes()
    person.note(typed.encode())
    assert bool(person.draft) == has_draft


def test_what_the_terminal_reports_is_no_key():
    assert not Keystrokes().note(b"\x1b[I\x1b[O\x1b[<0;10;5M\x1b[M #!\x1b[?997;1n\x1b[48;24;80;0;0t")
