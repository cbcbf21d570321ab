import json

from host_agent.kind_support.transcripts.reader import find_history
from host_agent.kinds.adapters import ADAPTERS
from host_agent.kinds.gemini.history import missing_headers

SESSION = "25238bfa-01e8-442c-b4f0-5f888bb79f81"


def test_a_history_that_lost_its_header_is_found_and_mended_once(tmp_path):
    env, cwd, project = {"HOME": str(tmp_path)}, str(tmp_path.resolve()), tmp_path / ".gemini/tmp/app"
    assert missing_headers(env, cwd) == {}
    (project / "chats").mkdir(parents=True)
    (tmp_path / ".gemini/projects.json").write_text(json.dumps({"projects": {cwd: "app"}}))
    (project / "logs.json").write_text(json.dumps([{"sessionId": SESSION, "timestamp": "2026-01-02"}]))
    history = project / "chats/session-2026-01-02T03-04-25238bfa.jsonl"
    history.write_text('{"id":"1","type":"user","content":"hello"}\n')
    assert find_history(ADAPTERS["gemini"].transcript, SESSION, cwd, env) == history

    history.write_text(history.read_text() + missing_headers(env, cwd)[str(history)])
    assert missing_headers(env, cwd) == {}
    assert find_history(ADAPTERS["gemini"].transcript, SESSION, cwd, env) == history
    assert find_history(ADAPTERS["gemini"].transcript, SESSION.replace("01e8", "ffff"), cwd, env) is None
