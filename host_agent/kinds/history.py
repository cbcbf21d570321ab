"""Where each kind keeps a conversation's history. It is always found by id, never by folder or by age."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

LOCATING_VARIABLES = (
    "HOME",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "GEMINI_CLI_HOME",
    "XDG_DATA_HOME",
    "OPENCODE_DB",
)


def home_of(env: Mapping[str, str]) -> Path:
    return Path(env.get("HOME") or Path.home())


def claude_home(env: Mapping[str, str], cwd: str) -> Path:
    return Path(cwd, env.get("CLAUDE_CONFIG_DIR") or home_of(env) / ".claude")


def codex_home(env: Mapping[str, str], cwd: str) -> Path:
    return Path(cwd, env.get("CODEX_HOME") or home_of(env) / ".codex")


def gemini_home(env: Mapping[str, str], cwd: str) -> Path:
    return Path(cwd, env.get("GEMINI_CLI_HOME") or home_of(env), ".gemini")


def opencode_database(env: Mapping[str, str]) -> Path:
    data = Path(env.get("XDG_DATA_HOME") or home_of(env) / ".local/share")
    return data / "opencode" / (env.get("OPENCODE_DB") or "opencode.db")


def find_history(
    reader: str, session: str, cwd: str, env: Mapping[str, str], *, empty: bool = False
) -> Path | None:
    """The file that holds this conversation, if there is one yet. With `empty`, even one with no prompt."""
    if not re.fullmatch(r"[\w-]+", session):
        return None
    match reader:
        case "claude":
            files = list(claude_home(env, cwd).glob(f"projects/*/{session}.jsonl"))
        case "codex":
            files = list(codex_home(env, cwd).glob(f"*sessions/**/rollout-*-{session}.jsonl"))
        case "gemini":
            named = gemini_home(env, cwd).glob(f"tmp/*/chats/session-*-{session[:8]}.jsonl")
            files = [file for file in named if _is_gemini_conversation(file, session, empty)]
        case "opencode":
            files = [database] if (database := opencode_database(env)).is_file() else []
        case _:
            files = []
    return max(files, key=lambda file: file.stat().st_mtime, default=None)


def written_history(open_files: Iterable[str]) -> tuple[str, str] | None:
    """Codex's conversation and its path. Its hooks name that only at the first prompt."""
    found = (re.fullmatch(r".*/rollout-.*-([0-9a-f-]{36})\.jsonl", path) for path in open_files)
    return max(((each[1], each[0]) for each in found if each), default=None)  # the ids are in order of time


def gemini_owner(file: Path) -> str | None:
    """The id in a history's header, which is the first line unless it was lost or has been mended."""
    with file.open("rb") as lines:
        headers = (re.match(rb'{"sessionId": ?"([\w-]+)"', line) for line in lines)
        return next((header[1].decode() for header in headers if header), None)


def _is_gemini_conversation(file: Path, session: str, empty: bool) -> bool:
    # Its name holds only the start of the id, and each launch leaves a file even if nothing is said.
    if gemini_owner(file) not in (session, None):
        return False
    with file.open("rb") as lines:
        return empty or any(b'"type":"user"' in line and b"<session_context>" not in line for line in lines)
