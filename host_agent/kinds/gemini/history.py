"""Gemini CLI's folder for a project, and the mending of histories that it has damaged there."""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from host_agent.kinds.gemini.settings import gemini_home


def project_folder(env: Mapping[str, str], cwd: str) -> Path | None:
    """The only place outside the workspace that Gemini's file tools can read. None until it has run there."""
    home = gemini_home(env, cwd)
    with suppress(OSError, ValueError, LookupError, TypeError):
        name: str = json.loads((home / "projects.json").read_bytes())["projects"][os.path.realpath(cwd)]
        return home / "tmp" / name
    return None


def missing_headers(env: Mapping[str, str], cwd: str) -> dict[str, str]:
    """For each history that has lost its header, a line to append in its place.

    When it starts, Gemini CLI deletes the histories in which nothing has been said yet, even a running
    agent's. That agent goes on writing without a header, so it can't be resumed, and the next start
    deletes its history too.
    """
    folder, headers = project_folder(env, cwd), {}
    if folder is None:
        return {}
    project = hashlib.sha256(os.fsencode(os.path.realpath(cwd))).hexdigest()
    with suppress(OSError, ValueError, LookupError, TypeError):
        # Gemini's log of prompts has whole ids, while a history's name has only the start of one.
        prompts = {row["sessionId"][:8]: row for row in json.loads((folder / "logs.json").read_bytes())[::-1]}
        for file in folder.glob("chats/session-*.jsonl"):
            if (first := prompts.get(file.stem[-8:])) and gemini_owner(file) is None:
                header = {"sessionId": first["sessionId"], "projectHash": project, "kind": "main"}
                line = json.dumps(header | {"startTime": first["timestamp"]}, separators=(",", ":"))
                headers[str(file)] = f"{line}\n"
    return headers


def mend_history(env: Mapping[str, str], cwd: str) -> None:
    """Append the missing headers, before another Gemini CLI starts and deletes those histories."""
    for path, header in missing_headers(env, cwd).items():
        with suppress(OSError), open(path, "a", encoding="utf-8") as history:
            history.write(header)


def gemini_owner(file: Path) -> str | None:
    """The id in a history's header, which is the first line unless it was lost or has been mended."""
    with file.open("rb") as lines:
        headers = (re.match(rb'{"sessionId": ?"([\w-]+)"', line) for line in lines)
        return next((header[1].decode() for header in headers if header), None)
