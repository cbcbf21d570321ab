"""Writes histories in each agent's own format, reduced from ones that the real programs wrote."""

import json
import sqlite3
from contextlib import closing
from itertools import count

from host_agent.kind_support.transcripts.entry import HistorySource

STAMP, SECONDS = "2026-01-02T03:04:05.000Z", 1767323045.0
_ids = count()


def write_history(reader, home, session, exchanges):
    """`exchanges` are (prompt, tool output, answer). Returns the file and the source that finds it."""
    path = home / _PLACES[reader].format(session=session, short=session[:8])
    path.parent.mkdir(parents=True, exist_ok=True)
    if reader == "opencode":
        _write_database(path, session, exchanges)
    else:
        with path.open("w") as file:
            if reader == "gemini":
                file.write(line({"sessionId": session}))
            for exchange in exchanges:
                file.writelines(_FORMATS[reader](*exchange))
    known_path = str(path) if reader == "aider" else None
    return path, HistorySource(session, known_path, "/srv/my_app.v2/日本語", {"HOME": str(home)})


def line(row):
    return json.dumps(row, separators=(",", ":")) + "\n"


def _claude(prompt, output, answer):
    def row(role, content, **more):
        return line({"type": role, "message": {"role": role, "content": content}, "timestamp": STAMP} | more)

    yield row("user", f'\n\n<pasted_content id="6f">\n{prompt}\n</pasted_content id="6f">\n')
    yield row("user", "a note to itself", isMeta=True)
    yield line({"type": "attachment", "attachment": {"type": "date"}})
    yield row("assistant", [{"type": "tool_use", "name": "shell", "input": {"command": "ls"}}])
    yield row("user", [{"tool_use_id": "t", "type": "tool_result", "content": output}])
    yield row("assistant", [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": answer}])


def _codex(prompt, output, answer):
    def row(**payload):
        return line({"timestamp": STAMP, "payload": payload})

    yield row(type="message", role="user", content=[{"text": "<environment_context>"}])
    yield row(type="message", role="user", content=[{"text": prompt}])
    yield row(type="item_completed", item={"type": "UserMessage", "content": [{"text": prompt}]})
    yield row(type="function_call", name="shell", arguments='{"command": "ls"}')
    yield row(type="function_call_output", output=output)
    yield row(type="item_completed", item={"type": "AgentMessage", "content": [{"text": answer}]})


def _gemini(prompt, output, answer):
    def row(kind, content):
        return {"id": str(next(_ids)), "timestamp": STAMP, "type": kind, "content": content}

    call = row("gemini", "") | {"toolCalls": [{"name": "shell", "args": {"command": "ls"}}]}
    yield from map(line, (row("user", [{"text": "<session_context>"}]), row("user", [{"text": prompt}])))
    yield from map(line, (call, {"$set": {}}, call, row("info", "a notice")))
    yield from map(line, (row("user", [{"functionResponse": {"output": output}}]), row("gemini", answer)))


def _aider(prompt, output, answer):
    yield "\n" + "".join(f"#### {text}  \n" for text in prompt.split("\n"))
    yield f"> {output}  \n\n{answer}\n\n> Tokens: 2.4k sent, 8 received.  \n"


def _write_database(path, session, exchanges):
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript("""
            CREATE TABLE IF NOT EXISTS message (id text PRIMARY KEY, session_id, time_created, data);
            CREATE TABLE IF NOT EXISTS part (id text PRIMARY KEY, message_id text, time_created, data);
            CREATE INDEX IF NOT EXISTS by_session ON message (session_id, time_created, id);
            CREATE INDEX IF NOT EXISTS by_message ON part (message_id, id);
        """)
        for prompt, output, answer in exchanges:
            call = {
                "type": "tool",
                "tool": "shell",
                "state": {"input": '{"command": "ls"}', "output": output},
            }
            for role, parts in (
                (
                    "user",
                    [{"type": "text", "text": prompt}, {"type": "text", "text": "x", "synthetic": True}],
                ),
                ("assistant", [{"type": "reasoning", "text": "hm"}, call, {"type": "text", "text": answer}]),
            ):
                message = _insert(database, "message", session, {"role": role})
                for part in parts:
                    _insert(database, "part", message, part)


def _insert(database, table, owner, data):
    key = f"id{next(_ids):09}"
    database.execute(
        f"INSERT INTO {table} VALUES (?, ?, ?, ?)", (key, owner, SECONDS * 1000, json.dumps(data))
    )
    return key


_FORMATS = {"claude": _claude, "codex": _codex, "gemini": _gemini, "aider": _aider}
_PLACES = {
    "claude": ".claude/projects/-srv-my-app-v2----/{session}.jsonl",
    "codex": ".codex/sessions/2026/01/02/rollout-2026-01-02T03-04-05-{session}.jsonl",
    "gemini": ".gemini/tmp/project/chats/session-{session}-{short}.jsonl",
    "opencode": ".local/share/opencode/opencode.db",
    "aider": "{session}/aider-history.md",
}
