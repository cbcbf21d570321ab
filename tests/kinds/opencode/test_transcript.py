"""The rows are reduced from ones that the real program wrote. Times are in seconds."""

import itertools
import json
import sqlite3
from contextlib import closing

import pytest

from host_agent.kind_support.calls import ToolCall
from host_agent.kind_support.endings import Ending, Failure
from host_agent.kind_support.transcripts.entry import HistorySource
from host_agent.kind_support.transcripts.reader import find_conversation
from host_agent.kinds.adapters import ADAPTERS
from host_agent.kinds.opencode import transcript as opencode

ANSWER = {"role": "assistant", "time": {"created": 1000, "completed": 2000}}
INTERRUPTED = Ending(interrupted=True)


class Database:
    def __init__(self, home):
        self.path, self.source = (
            home / "db",
            HistorySource(cwd=str(home), env={"OPENCODE_DB": str(home / "db")}),
        )
        self._ids = (f"id{number:04}" for number in itertools.count())
        with closing(sqlite3.connect(self.path)) as database:
            database.executescript("""
                CREATE TABLE session (id, parent_id, directory, time_created, time_updated);
                CREATE TABLE message (id, session_id, time_created, data);
                CREATE TABLE part (id, message_id, time_created, data);
            """)

    def session(self, id, at=10, parent=None, folder=None):
        self._insert("session", id, parent, folder or self.source.cwd, at * 1000, 99_000)

    def message(self, session, data, *parts, at=20):
        self._insert("message", id := next(self._ids), session, at * 1000, json.dumps(data))
        for part in parts:
            self._insert("part", next(self._ids), id, at * 1000, json.dumps(part))

    def find(self, text, since):
        return find_conversation(ADAPTERS["opencode"].transcript, self.source, text, since)

    def _insert(self, table, *values):
        with closing(sqlite3.connect(self.path)) as database, database:
            database.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(values))})", values)


@pytest.fixture
def history(tmp_path):
    return Database(tmp_path)


def text(words):
    return {"type": "text", "text": words}


def tool(error):
    return {"type": "tool", "tool": "bash", "state": {"status": "error", "error": error}}


def failed(name, **data):
    return ANSWER | {"error": {"name": name, "data": data}}


@pytest.mark.parametrize(
    ("message", "parts", "ending"),
    [
        (ANSWER | {"finish": "stop"}, [{"type": "reasoning", "text": "hm"}, text("yes")], Ending("yes")),
        (ANSWER | {"finish": "stop", "summary": True}, [text("all so far")], Ending()),
        (ANSWER | {"finish": "tool-calls"}, [tool("File not found")], None),
        (ANSWER | {"finish": "tool-calls"}, [tool("The user rejected permission")], INTERRUPTED),
        (ANSWER | {"time": {"created": 1000}}, [text("so far")], None),
        (ANSWER, [], INTERRUPTED),
        (failed("MessageAbortedError", message="Aborted"), [], INTERRUPTED),
        (failed("APIError", message="no", statusCode=400), [], Ending(failure=Failure("no", 400))),
        (failed("ProviderAuthError", message="no"), [], Ending(failure=Failure("no", stated="login"))),
        ({"role": "user", "time": {"created": 1000}, "summary": {"diffs": []}}, [text("more")], None),
        (["of", "another", "version"], [], None),
    ],
)
def test_the_last_turns_ending(history, message, parts, ending):
    history.message("main", ANSWER | {"finish": "stop"}, text("earlier"))
    history.message("main", message, *parts)
    history.message("other", ANSWER | {"finish": "stop"}, text("elsewhere"))
    ended = opencode.last_ending(history.path, "main")
    assert (ended and (ended.ending, ended.time)) == (ending and (ending, 2))


def test_a_prompt_names_its_conversation_once_a_turn_has_read_it(history):
    for session, parent in (("subagent", "main"), ("other", None), ("main", None)):
        history.session(session, parent=parent)
    for session, said in (("subagent", '"tag 1" End.'), ("other", '"tag 2" End.')):
        history.message(session, {"role": "user"}, text(said))
        history.message(session, ANSWER)
    history.message("main", ANSWER, text("earlier"), at=16)
    history.message("main", {"role": "user"}, text('Hello\n"tag 1" End. '))
    history.message("main", {"role": "user"}, text("queued too"), at=21)
    assert history.find('"tag 1" End.', since=15) is None
    assert [entry.text for entry in opencode.newest_first(history.path, "main")] == ["earlier"]
    history.message("main", ANSWER, at=22)
    assert len(list(opencode.newest_first(history.path, "main"))) == 3
    assert history.find('"tag 1" End.', since=15) == "main"
    assert history.find('"tag 1" End.', since=25) is None


def test_a_fork_is_known_only_while_no_other_could_be_meant(history):
    def add(session, said_at=1, **fields):
        history.session(session, **fields)
        history.message(session, ANSWER, at=said_at)

    add("earlier", at=5)
    add("new", said_at=11)
    add("elsewhere", folder="/srv")
    add("fork")
    assert history.find(None, since=8) == "fork"
    add("another")
    assert history.find(None, since=8) is None


def test_a_missing_database_has_no_conversation(history):
    history.path.unlink()
    assert history.find("text", since=0) is None


def test_a_call_is_known_only_while_no_other_runs(history):
    def call(name):
        return {"type": "tool", "tool": name, "state": {"status": "running", "input": {"command": "ls"}}}

    for session, parent, name in (
        ("main", None, "task"),
        ("subagent", "main", "bash"),
        ("other", None, "edit"),
    ):
        history.session(session, parent=parent)
        history.message(session, ANSWER, tool("failed"), call(name))
    assert list(opencode.open_calls(history.path, "main")) == [ToolCall("bash", {"command": "ls"})]
    history.message("main", ANSWER, call("edit"))
    assert list(opencode.open_calls(history.path, "main")) == []
