import os

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from host_agent.kind_support.transcripts import backwards
from host_agent.kind_support.transcripts.entry import Entry
from host_agent.kind_support.transcripts.reader import read_transcript
from host_agent.kinds.adapters import ADAPTERS
from shared.errors import LongwireError
from tests.kinds.histories import SECONDS, line, write_history

every_reader = pytest.mark.parametrize("reader", ["claude", "codex", "gemini", "opencode", "aider"])
json_readers = pytest.mark.parametrize("reader", ["claude", "codex", "gemini"])
# They begin alike, because Gemini CLI names a file by the start of the id.
ONE, TWO = "11111111-aaaa", "11111111-bbbb"


def texts(reader, source, last=None):
    return [
        entry.text
        for entry in read_transcript(ADAPTERS[reader].transcript, source, last)
        if entry.role != "tool"
    ]


def assert_unavailable(reader, source):
    with pytest.raises(LongwireError) as refusal:
        read_transcript(ADAPTERS[reader].transcript, source, None)
    assert refusal.value.code == "transcript_unavailable"


@every_reader
def test_every_kind_reads_into_one_shape(reader, tmp_path):
    prompt, answer = "two\n\n> lines 日本", "#### A heading\n\n> a quote"
    _, source = write_history(reader, tmp_path, ONE, [(prompt, "output", answer)])
    when = None if reader == "aider" else SECONDS
    calls = [] if reader == "aider" else [Entry("tool", 'shell {"command": "ls"}', when)]
    expected = [Entry("user", prompt, when), *calls, Entry("assistant", answer, when)]
    assert read_transcript(ADAPTERS[reader].transcript, source, None) == expected
    assert read_transcript(ADAPTERS[reader].transcript, source, 2) == expected[-2:]


@every_reader
def test_two_agents_in_one_folder_never_get_each_others(reader, tmp_path):
    _, one = write_history(reader, tmp_path, ONE, [("for one", "", "from one")])
    _, two = write_history(reader, tmp_path, TWO, [("for two", "", "from two")])
    assert (texts(reader, one), texts(reader, two)) == (["for one", "from one"], ["for two", "from two"])
    for unknown in (None, "11111111-cccc", "*"):
        assert_unavailable(reader, replace(one, session=unknown, path=None))


@every_reader
def test_an_empty_or_unreadable_history_is_unavailable(reader, tmp_path):
    path, source = write_history(reader, tmp_path, ONE, [])
    assert_unavailable(reader, source)
    path.write_bytes(b"> \xff\x00 not a history  \n" * 100)
    assert_unavailable(reader, source)


@json_readers
def test_a_half_written_last_line_is_left_out(reader, tmp_path):
    path, source = write_history(reader, tmp_path, ONE, [("a", "", "b"), ("c", "", "half")])
    path.write_bytes(path.read_bytes()[:-9])
    assert texts(reader, source) == ["a", "b", "c"]


@json_readers
def test_half_an_emoji_does_not_lose_the_entry(reader, tmp_path):
    _, source = write_history(reader, tmp_path, ONE, [("a", "", "cut \ud83d")])
    assert texts(reader, source) == ["a", "cut ?"]


@pytest.mark.parametrize(
    ("reader", "variable", "folder"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", ".claude"),
        ("codex", "CODEX_HOME", ".codex"),
        ("gemini", "GEMINI_CLI_HOME", ""),
        ("opencode", "XDG_DATA_HOME", ".local/share"),
    ],
)
def test_a_moved_settings_folder_is_followed(reader, variable, folder, tmp_path):
    _, source = write_history(reader, tmp_path / "[moved]", ONE, [("a", "", "b")])
    env = {"HOME": str(tmp_path), variable: str(tmp_path / "[moved]" / folder)}
    assert texts(reader, replace(source, env=env)) == ["a", "b"]


def test_a_codex_fork_includes_its_parent_up_to_the_fork_or_is_unavailable(tmp_path):
    parent, _ = write_history("codex", tmp_path, ONE, [("a", "", "b")])
    base = {"thread_id": ONE, "end_byte_offset": parent.stat().st_size}
    write_history("codex", tmp_path, ONE, [("a", "", "b"), ("later", "", "on")])
    fork, source = write_history("codex", tmp_path, TWO, [("c", "", "d")])
    fork.write_text(line({"payload": {"history_base": base}}) + fork.read_text())
    assert texts("codex", source) == ["a", "b", "c", "d"]
    parent.unlink()
    assert_unavailable("codex", source)


@pytest.mark.parametrize("reader", ["claude", "codex", "gemini", "aider"])
def test_the_last_entries_come_from_the_end_of_the_file_alone(reader, tmp_path, monkeypatch):
    exchanges = ((f"q{number}", "x" * 10_000, f"a{number}") for number in range(400))
    path, source = write_history(reader, tmp_path, ONE, exchanges)
    offsets, pread = [], os.pread
    monkeypatch.setattr(
        os, "pread", lambda file, size, offset: offsets.append(offset) or pread(file, size, offset)
    )
    entries = read_transcript(ADAPTERS[reader].transcript, source, 50)
    assert (len(entries), entries[-1].text) == (50, "a399")
    assert min(offsets) > path.stat().st_size * 0.8


@given(st.binary(max_size=40).map(lambda data: bytes(b"ab\n"[byte % 3] for byte in data)), st.integers(1, 9))
def test_lines_come_backwards_whatever_the_block_size(tmp_path_factory, data, block):
    path = tmp_path_factory.getbasetemp() / "lines"
    path.write_bytes(data)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(backwards, "BLOCK", block)
        assert list(backwards.lines_backwards(path)) == data.split(b"\n")[::-1]
