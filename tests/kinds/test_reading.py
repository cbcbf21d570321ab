"""The screens are dumps of the real programs, recorded by check_real.py."""

import re
from pathlib import Path

import pytest
from msgspec.structs import replace

from host_agent.kind_support.reading import read_screen
from host_agent.kinds.catalog import load_kinds
from host_agent.terminal.screen import Screen

KINDS = load_kinds({})
HERE = Path(__file__).parent
RECORDED = sorted(f"{path.parents[1].name}/{path.stem}" for path in HERE.glob("*/screens/*.ansi"))
STATUSES = {
    "fresh": "idle",
    "ruled-fresh": "idle",
    "draft": "idle",
    "pasted": "idle",
    "idle": "idle",  # its conversation quotes a dialog and a busy footer
    "working": "working",
    "approval": "blocked",
    "tool-approval": "blocked",
    "change-approval": "blocked",
    "change-cut-short": "blocked",
    "command-cut-short": "blocked",  # its hidden end follows blank lines
    "first-run": "blocked",
    "question": "blocked",
    "menu": "blocked",
    "limit": "paused",
    "failed": "idle",
    "interrupted": "idle",
    "shell-mode": None,
}


def view_of(output):
    screen = Screen(100, 30)
    screen.feed(output if isinstance(output, bytes) else output.encode())
    return screen.view()


def recorded(name):
    kind, _, screen = name.partition("/")
    return KINDS[kind], view_of((HERE / kind / "screens" / f"{screen}.ansi").read_bytes())


def named(*endings):
    return pytest.mark.parametrize("name", [name for name in RECORDED if name.endswith(endings)])


@named("")
def test_each_recorded_screen_gives_its_status(name):
    assert read_screen(*recorded(name)).status == STATUSES[name.partition("/")[2]]


@named("fresh", "/idle")
def test_a_placeholder_is_not_a_draft(name):
    assert read_screen(*recorded(name)).box == ""


@named("/draft", "/pasted")
def test_a_draft_is_seen(name):
    box = read_screen(*recorded(name)).box
    assert box == "half a sentence" if name.endswith("draft") else box


@named("approval", "first-run")
def test_a_dialog_has_no_box_and_can_be_answered(name):
    reading = read_screen(*recorded(name))
    assert reading.box is None
    assert reading.approve_keys and reading.deny_keys
    assert (reading.dialog == "approval") == name.endswith("approval")


@named("approval", "first-run", "/working", "/idle")
def test_the_screen_alone_is_enough(name):
    kind, view = recorded(name)
    silent = replace(view, program_status=None, title="")
    assert read_screen(kind, silent).status == read_screen(kind, view).status


@named("approval", "first-run", "/menu", "/question")
def test_no_kind_takes_any_dialog_for_a_prompt(name):
    _, view = recorded(name)
    stale = replace(view, program_status=recorded("claude/idle")[1].program_status)
    assert [kind.name for kind in KINDS.values() if read_screen(kind, stale).status == "idle"] == []


@pytest.mark.parametrize("kind", [name for name in KINDS if name != "generic"])
def test_an_unknown_screen_is_not_recognised_even_if_the_program_says_idle(kind):
    view = view_of("\x1b[?2004h\x1b]7501;state=idle\x07A new design\r\n$ ")
    assert read_screen(KINDS[kind], view).status is None


def test_a_box_drawn_in_the_conversation_is_not_the_input_box():
    box = f"{'─' * 100}❯\u00a0\r\n{'─' * 100}"
    assert read_screen(KINDS["claude"], view_of(f"{box}\x1b[2;3H")).box == ""
    assert read_screen(KINDS["claude"], view_of(f"{box}\r\nPress Enter")).box is None


def test_a_dim_suggestion_is_not_a_draft_even_under_a_drawn_cursor():
    hint = '\x1b[7mT\x1b[0;2mry "fix the tests"\x1b[0m'
    view = view_of(f"{'─' * 100}❯\u00a0{hint}\r\n{'─' * 100}\x1b[2;3H")
    assert read_screen(KINDS["claude"], view).box == ""


def test_a_draft_below_the_cursor_is_seen():
    view = view_of("\r\n›\r\n\r\n  later\r\n\r\n  mock · /work\x1b[2;3H")
    assert read_screen(KINDS["codex"], view).box == "later"


@pytest.mark.parametrize(
    ("output", "dialog"),
    [
        ("Delete it? [y/N] ", "question"),
        ("Continue connecting (yes/no/[fingerprint])? ", "question"),
        ("[sudo] password for ann: ", "login"),
        ("Delete it? [y/N] y\r\n> ", None),
        ("What next? ", None),
        ("the password is wrong\r\n> ", None),
    ],
)
def test_generic_knows_a_question_only_on_the_cursor_line(output, dialog):
    reading = read_screen(KINDS["generic"], view_of(output))
    assert (reading.dialog, reading.status) == (dialog, "blocked" if dialog else None)


@pytest.mark.parametrize("kind", ["gemini", "opencode"])
def test_a_resumed_agent_is_not_ready_until_its_conversation_shows(kind):
    assert read_screen(*recorded(f"{kind}/fresh"), "resume").status == "starting"
    assert read_screen(*recorded(f"{kind}/idle"), "resume").status == "idle"
    assert read_screen(*recorded(f"{kind}/fresh"), "start").status == "idle"


def test_a_resumed_gemini_is_not_ready_while_its_box_shows_alone():
    kind, view = recorded("gemini/fresh")
    banner = next(row for row, line in enumerate(view.lines) if "? for shortcuts" in line)
    alone = replace(view, lines=("",) * banner + tuple(view.lines[banner:]))
    assert read_screen(kind, alone, "resume").status == "starting"


@pytest.mark.parametrize("beside", ["", " " * 80 + "Context"], ids=["narrow", "with a sidebar"])
def test_a_resumed_opencode_is_not_ready_while_its_box_shows_alone(beside):
    kind, view = recorded("opencode/idle")
    box = view.cursor[1] - 1
    alone = replace(view, lines=(beside,) * box + view.lines[box:])
    assert read_screen(kind, alone, "resume").status == "starting"
    assert read_screen(kind, alone, "start").status == "idle"


def test_a_resumed_opencode_is_ready_in_a_window_with_no_room_for_its_conversation():
    kind, view = recorded("opencode/idle")
    hidden = view.cursor[1] - 3
    low = replace(view, lines=view.lines[hidden:], cursor=(view.cursor[0], 3))
    assert read_screen(kind, low, "resume").status == "idle"


@pytest.mark.parametrize("phase", ["start", "resume"])
def test_aider_is_not_working_before_its_first_prompt(phase):
    assert read_screen(*recorded("aider/working"), phase).status == "starting"


@named("-cut-short", "opencode/approval", "opencode/change-approval")
def test_opencodes_dialog_counts_as_whole_only_with_rows_to_spare(name):
    kind, view = recorded(name)
    assert bool(re.search(kind.dialog_top, "\n".join(view.lines), re.MULTILINE)) == name.endswith("approval")


def test_opencodes_screen_shows_how_a_turn_ended():
    assert read_screen(*recorded("opencode/interrupted")).ending.interrupted
    assert read_screen(*recorded("opencode/failed")).ending.failure.text == "The prompt is malformed."
    assert read_screen(*recorded("opencode/idle")).ending is None


@pytest.mark.parametrize(
    ("footer", "status"),
    [
        ("/work/■  tab      ctrl+p", "idle"),
        ("⬝⬝⬝⬝■■■■  esc   tab\r\n             interragents", "working"),
        ("⬝Pro⬝vider is overloaded [retry\r\n    in 1s attempt #1]", "working"),
        ("⬝You⬝have reached your usage limit. [retry\r\n    in 1s attempt #1]", "paused"),
        ("⬝⬝⬝⬝■■■■ Later [retrying in 2h attempt #1]", "paused"),
    ],
)
def test_opencode_is_read_in_a_narrow_window(footer, status):
    box = "  ┃\r\n" * 3 + "  ┃  Build·A model with a long name  m\r\n  ┃        (latest)\r\n  ╹▀▀▀▀\r\n"
    reading = read_screen(KINDS["opencode"], view_of(f"{box}   {footer}\x1b[2;6H"))
    assert (reading.status, reading.box) == (status, "")


def test_opencodes_draft_is_seen_above_empty_lines():
    box = "\r\n  ┃\r\n  ┃  a draft\r\n" + "  ┃\r\n" * 3 + "  ┃  Build · mock\r\n  ╹▀▀▀▀\r\n"
    assert read_screen(KINDS["opencode"], view_of(f"{box}\x1b[5;6H")).box == "a draft"


RULE = "─" * 100
WORKING, TASK = "\x1b]7501;state=working\x07", "\x1b]7501;state=working:id=a:title=bWFrZQ==\x07"


def claude_reads(above="", below="", before="", top=RULE, first="❯ "):
    box = f"{top.ljust(100, '─')}{first}\x1b7\r\n{RULE}"
    return read_screen(KINDS["claude"], view_of(f"{before}{above}\r\n{box}{below}\x1b8"))


def test_a_box_that_has_scrolled_shows_the_end_of_its_text():
    assert claude_reads(top="─── ↑ 2 more ", first="  the end").box == "the end"
    assert claude_reads(first="  1. Yes").box is None


@pytest.mark.parametrize(
    ("screen", "status"),
    [
        ({"before": WORKING}, "working"),
        ({"before": WORKING + TASK, "above": "✻ Waiting for 1 background agent to…"}, "idle"),
        ({"before": WORKING + TASK, "above": "✽ Enchanting…"}, "working"),
        ({"before": WORKING + TASK, "below": "  2 background tasks · esc to interrupt"}, "working"),
        ({"before": WORKING + TASK + "\x1b]7501;state=clear:id=a\x07"}, "working"),
        ({"before": WORKING + TASK, "below": "\r\n  ● main\r\n  ◯ general-purpose"}, "idle"),
        ({"before": WORKING + TASK, "below": "\r\n  ◯ main\r\n  ● general-purpose"}, "blocked"),
        ({"before": "\x1b]0;1 awaiting input · claude agents\x07"}, "blocked"),
    ],
)
def test_claudes_box_is_its_prompt_only_between_the_main_conversations_turns(screen, status):
    assert claude_reads(**screen).status == status


def test_a_programs_tasks_outlast_a_dump_of_its_screen():
    screen = Screen(100, 30)
    screen.feed((WORKING + TASK).encode())
    assert view_of(screen.dump()).program_status.tasks == ("make",)


def test_an_error_on_the_screen_gives_its_words():
    above = "∷ an older one\r\n❯ go\r\n∷ API Error: 400 bad\r\n  thing"
    reading = claude_reads(above, before="\x1b]7501;state=error\x07")
    assert (reading.status, reading.ending.failure.text) == ("idle", "API Error: 400 bad thing")


def test_geminis_dialog_at_a_limit_is_left_by_its_stop_option():
    assert read_screen(*recorded("gemini/limit")).stop_keys == ("2",)
