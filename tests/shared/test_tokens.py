"""Tokens as people paste them."""

import textwrap

import pytest

from shared.errors import LongwireError
from shared.tokens import InviteToken, format_token, parse_token

TOKEN = InviteToken("wss://relay.example.com", b"\1" * 16, b"\2" * 32, b"\3" * 32)
TEXT = format_token(TOKEN)
LINES = textwrap.wrap(TEXT, 40)
PASTED = {
    "spaces": f"  {TEXT}\n",
    "quotes": f'"{TEXT}"',
    "curly quotes": f"“{TEXT}”",
    "backticks": f"```\n{TEXT}\n```",
    "brackets": f"<{TEXT}>",
    "capitals": TEXT.upper(),
    "wrapped": "\r\n    ".join(LINES),
    "continued": " \\\n".join(LINES),
    "invisible": "\ufeff" + "\u200b\u00a0".join(LINES),
    "escaped": TEXT.replace("_", "\\_"),
}


def complaint(text):
    with pytest.raises(LongwireError) as caught:
        parse_token(text)
    assert caught.value.code == "invalid_token" and TEXT[4:20] not in caught.value.message
    return caught.value.message


@pytest.mark.parametrize("how", PASTED)
def test_what_pasting_adds_is_ignored(how):
    assert parse_token(PASTED[how]) == TOKEN


def test_every_cut_and_every_slip_is_caught():
    for n in range(len("lw1_"), len(TEXT)):
        slip = "b" if TEXT[n] == "a" else "a"
        for text in (TEXT[:n], TEXT[:n] + TEXT[n + 1 :], TEXT[:n] + slip + TEXT[n + 1 :]):
            assert "Copy all of it again" in complaint(text)


@pytest.mark.parametrize("text", [TEXT + "é", TEXT + "\0", TEXT + "\udcff", TEXT * 2, TEXT * 1000], ids=len)
def test_a_token_with_more_after_it_is_refused(text):
    assert "mistyped" in complaint(text)


def test_something_else_is_told_apart_from_a_newer_token():
    for text in ("", "hello", "wss://relay.example.com", TEXT[4:]):
        assert "longwire invite" in complaint(text)
    assert "Upgrade" in complaint("lw2_" + TEXT[4:])


def test_a_whole_token_of_an_unknown_sort_is_not_called_mistyped():
    assert "Upgrade" in complaint(format_token([99, "wss://relay.example.com"]))
