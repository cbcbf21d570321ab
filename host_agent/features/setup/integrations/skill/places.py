"""Where each agent looks for skills, and whether that agent is on this machine."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from host_agent.kind_support.agent_settings import home_of
from host_agent.kinds.codex.settings import codex_home
from host_agent.kinds.gemini.settings import gemini_home


def skill_folders(env: Mapping[str, str]) -> dict[Path, list[str]]:
    """Every folder that we know, with the agents found here that read it."""
    home = home_of(env)
    config = Path(env.get("XDG_CONFIG_HOME") or home / ".config")
    claude = Path(env.get("CLAUDE_CONFIG_DIR") or home / ".claude")
    gemini, common = gemini_home(env, "."), home / ".agents"
    agents = {  # its program: the folder that holds `skills`, and the folders that show it has been used
        "claude": (claude, [claude]),
        "codex": (common, [codex_home(env, ".")]),
        "kilo": (common, [config / "kilo", home / ".kilo", home / ".kilocode"]),
        "devin": (common, [config / "devin"]),
        # It reads ~/.gemini/skills too, but a copy there would clash with the one for Codex.
        "gemini": (gemini.with_name(".agents"), [gemini]),
        "letta": (home / ".letta", [home / ".letta"]),
        "opencode": (config / "opencode", [config / "opencode"]),
    }
    folders: dict[Path, list[str]] = {}
    for agent, (folder, traces) in agents.items():
        readers = folders.setdefault(folder.absolute() / "skills", [])
        if shutil.which(agent, path=env.get("PATH")) or any(map(os.path.isdir, traces)):
            readers.append(agent)
    return folders
