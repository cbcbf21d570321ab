import pytest

from host_agent.terminal.screen import Screen
from host_agent.terminal.stream import NO_QUERY, Splitter, window_title, with_name, without_queries

QUERIES = (
    b"\x1b[c\x1b[>0c\x1b[6n\x1b[?996n\x1b[>q\x1b[?u\x1b[?2026$p\x1b[14t\x1b[?4m\x1b]11;?\x07\x1b]4;1;?\x1b\\"
    b"\x1b]7501;?\x1b\\\x1b]52;c;?\x07\x1bP+q544e\x1b\\\x1b_Gi=1,a=q;AAAA\x1b\\"
)
DRAWING = (
    "\x1b[1;31m日本語😀\x1b[0m\x1b[>1u\x1b[2 q\x1b]2;ready?\x07\x1b]8;;http://a\x1b\\\x1b(B\x1b7".encode()
)


@pytest.mark.parametrize("step", [1, 2, 3, 7, 1000])
def test_queries_are_removed_however_the_output_is_cut(step):
    output, splitter = DRAWING + QUERIES + DRAWING, Splitter()
    pieces = [splitter.feed(output[at : at + step]) for at in range(0, len(output), step)]
    shown = "".join(without_queries(piece).decode() for piece in pieces)
    assert shown.encode() == DRAWING + 15 * NO_QUERY + DRAWING


@pytest.mark.parametrize("step", [1, 4, 1000])
@pytest.mark.parametrize("output", [b"\x1b[6\x1b[6nn", b"\x1b\x1b[c[c", b"\x1b]11;\x1b[c?\x07"])
def test_taking_one_query_out_does_not_make_another(output, step):
    splitter, terminal = Splitter(), Screen(20, 4)
    pieces = [splitter.feed(output[at : at + step]) for at in range(0, len(output), step)]
    assert not terminal.feed(b"".join(map(without_queries, pieces)))


def test_a_sequence_that_never_ends_is_not_held_for_ever():
    assert Splitter().feed(endless := b"\x1b]" + b"x" * 1_000_000) == endless


def test_the_name_leads_the_title_and_can_not_end_it():
    assert with_name(b"a\x1b]0;busy\x1b\\b", "rev") == "a\x1b]2;rev · busy\x07b".encode()
    assert window_title("a\x07\x1b[2J") == b"\x1b]2;a[2J\x07"
