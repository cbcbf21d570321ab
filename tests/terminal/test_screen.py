import pytest
from hypothesis import given
from hypothesis import strategies as st

from host_agent.kind_support.view import ProgramStatus
from host_agent.terminal.screen import Screen
from shared.limits import SCROLLBACK_LINES


def screen_after(output, cols=20, rows=4):
    screen = Screen(cols, rows)
    screen.feed(output.encode())
    return screen


def restored(screen, scrollback=False):
    copy = Screen(*screen.size)
    assert copy.feed(screen.dump(scrollback)) == b""
    return copy


def test_the_status_query_is_answered_before_the_query_that_follows_it():
    assert Screen(20, 4).feed(b"\x1b]7501;?\x1b\\\x1b[c").startswith(b"\x1b]7501;?\x1b\\\x1b[?")


def test_colour_and_cursor_queries_are_answered_once():
    screen = Screen(20, 4)
    assert screen.feed(b"ab\x1b]11;?\x07\x1b[6n") == b"\x1b]11;rgb:0000/0000/0000\x07\x1b[1;3R"
    assert screen.feed(b"c") == b""


def test_no_status_is_missed_between_two_looks():
    screen = screen_after("\x1b]7501;state=working\x07\x1b]7501;state=blocked:kind=auth:msg=aGk=\x07")
    assert screen.take_statuses() == [ProgramStatus("working"), ProgramStatus("blocked", "auth")]
    assert screen.take_statuses() == []
    assert screen.view().program_status.state == "blocked"


@pytest.mark.parametrize("report", ["state=done:id=subtask", "state=dancing", "", "msg=é"])
def test_a_report_that_is_not_the_programs_status_changes_nothing(report):
    screen = screen_after(f"\x1b]7501;state=working\x07\x1b]7501;{report}\x07")
    assert screen.view().program_status == ProgramStatus("working")


def test_a_status_can_be_cleared():
    assert screen_after("\x1b]7501;state=idle\x07\x1b]7501;state=clear\x07").view().program_status is None


@pytest.mark.parametrize(
    ("style", "faint"),
    [("2", True), ("90", True), ("1;38;5;244", True), ("38;2;153;153;153", True), ("1", False),
     ("38;2;255;255;255", False), ("38;2;150;40;40", False), ("48;2;128;128;128", False)],
)  # fmt: skip
def test_dim_and_grey_text_is_told_from_the_rest(style, faint):
    view = screen_after(f"日本\x1b[{style}mhint\x1b[0m!").view()
    assert view.lines == ("日本hint!", "", "", "")
    assert view.solid(0) == ("日本    !" if faint else "日本hint!")
    assert view.is_faint(0, 2) == faint


def test_a_view_stays_as_it_was_taken():
    screen = screen_after("one")
    view = screen.view()
    screen.feed(b"\rtwo")
    assert (view.lines[0], screen.view().lines[0]) == ("one", "two")


def test_text_includes_what_scrolled_off():
    screen = screen_after("".join(f"line {number}\r\n" for number in range(3000)), cols=200)
    assert screen.text().split("\n") == [f"line {number}" for number in range(3000)]
    assert screen.text(2) == "line 2998\nline 2999"
    assert screen.text(0) == ""


@pytest.mark.parametrize(("cols", "line"), [(40, "line"), (80, "line"), (120, "line"), (80, "e\u0301" * 9)])
def test_scrollback_is_bounded_and_keeps_what_is_promised(cols, line):
    """Combining marks, like links and many colours, take memory beyond their cells."""
    screen = Screen(20, 4)
    screen.resize(cols, 40)
    screen.feed(f"{line}\r\n".encode() * 15_000)
    assert SCROLLBACK_LINES <= screen.dump(scrollback=True).count(b"\n") < 2 * SCROLLBACK_LINES
    screen.feed(f"{line}\r\n".encode() * 15_000)
    assert SCROLLBACK_LINES <= screen.text().count("\n") < 2 * SCROLLBACK_LINES


def test_packing_changes_nothing_that_can_be_read():
    output = "".join(f"\x1b[{number % 3}mline {number} 日本\r\n" for number in range(3000))
    packed, plain = screen_after(output, cols=200), screen_after(output, cols=200)
    for step in (lambda _: None, lambda screen: screen.feed(b"more\r\n" * 500), lambda s: s.resize(9, 600)):
        packed.pack()
        step(packed)
        step(plain)
        for read in (Screen.view, Screen.text, lambda screen: screen.dump(scrollback=True)):
            packed.pack()
            assert read(packed) == read(plain)


def test_a_dump_restores_modes_title_and_status():
    screen = screen_after(
        "\x1b[?1049h\x1b[?2004h\x1b[?1006h\x1b[?25l\x1b]2;name\x07\x1b]7501;state=idle\x07hi"
    )
    copy = restored(screen)
    assert copy.view() == screen.view()
    assert (copy.view().title, copy.view().paste_mode, copy.view().cursor_visible) == ("name", True, False)
    assert copy.mode(1049) and copy.mode(1006)


def test_a_dump_holds_scrollback_only_when_asked():
    screen = screen_after("1\r\n2\r\n\r\n\r\n5\r\n6\r\n7\r\n8")
    assert restored(screen, scrollback=True).text() == "1\n2\n\n\n5\n6\n7\n8"
    assert restored(screen).text() == "5\n6\n7\n8"


def test_a_dump_leaves_a_viewers_own_colours_alone():
    assert b"\x1b]" not in screen_after("hi").dump(True)


def test_a_resize_reflows():
    screen = screen_after("a" * 25)
    assert screen.view().lines[1] == "a" * 5
    screen.resize(30, 5)
    assert (screen.size, screen.view().lines[0]) == ((30, 5), "a" * 25)


PIECES = [
    "word",
    "日本",
    "\r\n",
    "\t",
    "\x1b[2m",
    "\x1b[0m",
    "\x1b[31m",
    "\x1b[2;3H",
    "\x1b[K",
    "\x1b[A",
    "x" * 20,
]


@given(st.lists(st.sampled_from(PIECES), max_size=40), st.booleans())
def test_any_screen_survives_a_dump(pieces, scrollback):
    screen = screen_after("".join(pieces))
    copy = restored(screen, scrollback)
    assert (copy.view().lines, copy.view().cursor) == (screen.view().lines, screen.view().cursor)
