"""What the wirings share: our commands as agents spell them, and merging with a person's JSON settings."""

import json
import re
import shlex
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from host_agent.base.spec import AGENT, ANYONE
from host_agent.features.catalog import OPERATIONS
from host_agent.kinds.history import find_history
from host_agent.kinds.request import LaunchRequest
from shared.errors import LongwireError

Settings = dict[str, Any]

_STRING = r'("(?:\\.|[^"\\])*")'


def tool_names() -> tuple[str, ...]:
    """Those of our MCP server, and a few operations that it doesn't offer."""
    return (*(name for name, each in OPERATIONS.items() if each.who in (ANYONE, AGENT)), "sessions_send")


def hook_command(request: LaunchRequest) -> str:
    return shlex.join([request.longwire, "hook"])


def approved_commands(request: LaunchRequest) -> list[str]:
    programs = ("longwire", shlex.quote(request.longwire))
    return [f"{program} {command}" for command in request.preapproved_commands for program in programs]


def plugin_source(name: str, **constants: object) -> str:
    """A plugin of ours from this folder, after its constants and its line to the daemon."""
    return script("plugin_line.js", name, **constants)


def script(*names: str, **constants: object) -> str:
    sources = (Path(__file__).with_name(name).read_text(encoding="utf-8") for name in names)
    return "\n".join([*(f"const {key} = {json.dumps(value)}" for key, value in constants.items()), *sources])


def forked_history(
    reader: str, request: LaunchRequest, new_session: str | None, additions: Mapping[str, str] = {}
) -> dict[str, str]:
    """A fork's history, as a copy under its new id. So it is there before its first prompt, to be resumed."""
    if request.action != "fork" or not (request.session and new_session):
        return {}
    if not (original := find_history(reader, request.session, request.cwd, request.env)):
        return {}
    name = original.name.replace(request.session, new_session).replace(request.session[:8], new_session[:8])
    text = original.read_text(encoding="utf-8", errors="replace") + additions.get(str(original), "")
    renamed = text.replace(f'"sessionId":"{request.session}"', f'"sessionId":"{new_session}"')
    return {str(original.with_name(name)): renamed}


def read_settings(path: Path) -> Settings:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise LongwireError("invalid_settings", f"Can't read {path}: {error.strerror}.") from None
    return parse_settings(data.decode(json.detect_encoding(data), errors="replace"), str(path))


def settings_in(path: Path) -> Settings:
    """The agent itself tells the person of a file that it can't use."""
    with suppress(LongwireError):
        return read_settings(path)
    return {}


def toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{toml(key)}={toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


def parse_settings(text: str, origin: str) -> Settings:
    """A JSON object, with the comments and trailing commas that agents allow."""
    for ignored in (r"//[^\n]*|/\*.*?\*/", r",(?=\s*[\]}])"):
        text = re.sub(f"{_STRING}|{ignored}", lambda found: found[1] or "", text, flags=re.DOTALL)
    try:
        settings = json.loads(text)
    except ValueError as error:
        raise LongwireError("invalid_settings", f"Correct the JSON in {origin}: {error}.") from None
    if not isinstance(settings, dict):
        raise LongwireError("invalid_settings", f"{origin} must hold a JSON object.")
    return settings


def merge(theirs: Any, ours: Any) -> Any:
    """Objects are merged and lists joined, so that nothing of the person's is lost."""
    if isinstance(theirs, dict) and isinstance(ours, dict):
        return theirs | {key: merge(theirs.get(key), value) for key, value in ours.items()}
    if isinstance(theirs, list) and isinstance(ours, list):
        return theirs + [item for item in ours if item not in theirs]
    return ours
