"""The histories that agents write, which change with their versions and may end in mid-line."""

import math
import sqlite3
from contextlib import closing
from functools import cache, partial

import msgspec
import orjson

from host_agent.agents.chat.transcript import read_chat_transcript
from host_agent.kind_support.transcripts.entry import Entry
from host_agent.kind_support.transcripts.reader import read_transcript
from host_agent.kinds.adapters import ADAPTERS
from shared.errors import LongwireError
from tests.fuzz.target import refused, scratch, target
from tests.kinds.histories import line, write_history

SESSION = "11111111-aaaa"
_EXCHANGES = [("two\nlines 日本", "output", "an answer")]
_RARER_ROWS = {
    "claude": [
        {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "queued"}},
        {"type": "attachment", "attachment": {"type": "hook_additional_context", "content": ["hook"]}},
    ],
    "codex": [
        {"payload": {"type": "user_message", "message": "older"}},
    ],
}


@cache
def _history(reader):
    write_history(reader, scratch() / reader, "parent", _EXCHANGES)
    path, source = write_history(reader, scratch() / reader, SESSION, _EXCHANGES)
    return path, source, path.read_bytes()


def _check(read):
    try:
        entries = read(None)
    except LongwireError as error:
        return refused(error, "transcript_unavailable")
    for entry in entries:
        assert entry.role in ("user", "assistant", "tool")
        assert isinstance(entry.text, str)
        assert entry.time is None or math.isfinite(entry.time)
    orjson.dumps(msgspec.to_builtins(entries))  # as the daemon's answer is
    assert read(2) == entries[-2:]
    return entries


def _file_seeds(reader):
    whole = _history(reader)[2]
    rarer = [line(row).encode() for row in _RARER_ROWS.get(reader, ())]
    return [whole, *whole.splitlines(keepends=True), *rarer]


def _check_file(reader, data):
    path, source, whole = _history(reader)
    read = partial(read_transcript, ADAPTERS[reader].transcript, source)
    path.write_bytes(data)
    _check(read)
    if reader != "aider":
        path.write_bytes(whole + data)
        assert _check(read), "one bad line hid the whole history"


for _reader in ("claude", "codex", "gemini", "aider"):
    target(partial(_file_seeds, _reader), _reader)(partial(_check_file, _reader))


@target(
    lambda: [line({"payload": {"history_base": {"thread_id": "parent", "end_byte_offset": 900}}}).encode()]
)
def codex_fork(data):
    path, source, whole = _history("codex")
    path.write_bytes(data + b"\n" + whole)
    _check(partial(read_transcript, ADAPTERS["codex"].transcript, source))


def _opencode_seeds():
    query = (
        "SELECT part.time_created, message.data, part.data FROM message JOIN part ON message_id = message.id"
    )
    with closing(sqlite3.connect(_history("opencode")[0])) as database:
        return ["\n".join(map(str, row)).encode() for row in database.execute(query)]


@target(_opencode_seeds)
def opencode(data):
    """The lines are a part's time, its message, and the part."""
    path, source, whole = _history("opencode")
    time, message, part = [*data.split(b"\n", 2), b"", b""][:3]
    path.write_bytes(whole)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        database.execute("INSERT INTO message VALUES ('z', ?, 0, CAST(? AS text))", (SESSION, message))
        values = (int(time) if time.isdigit() and len(time) < 19 else time or None, part)
        database.execute("INSERT INTO part VALUES ('z', 'z', ?, CAST(? AS text))", values)
    assert _check(partial(read_transcript, ADAPTERS["opencode"].transcript, source)), (
        "one bad row hid the whole history"
    )


@target(lambda: [msgspec.json.Encoder().encode_lines([Entry("user", "hi", 1.5), Entry("tool", "ls")])])
def chat(data):
    (path := scratch() / "chat.jsonl").write_bytes(data)
    _check(partial(read_chat_transcript, str(path)))
