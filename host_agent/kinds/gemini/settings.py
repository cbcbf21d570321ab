"""Gemini CLI's own settings: where they are, and which folders it trusts."""

import os
from collections.abc import Mapping
from pathlib import Path

from host_agent.kind_support.agent_settings import home_of, settings_in
from host_agent.kind_support.setting_up import SkillPlace


def gemini_home(env: Mapping[str, str], cwd: str) -> Path:
    return Path(cwd, env.get("GEMINI_CLI_HOME") or home_of(env), ".gemini")


def skill_place(env: Mapping[str, str]) -> SkillPlace:
    """It reads ~/.gemini/skills too, but a copy there would clash with the one for Codex."""
    home = gemini_home(env, ".")
    return SkillPlace(home.with_name(".agents"), [home])


def gemini_trusts(cwd: str, env: Mapping[str, str]) -> bool:
    if (stated := env.get("GEMINI_CLI_TRUST_WORKSPACE")) in ("true", "false"):
        return stated == "true"
    home = gemini_home(env, cwd)
    match settings_in(home / "settings.json"):
        case {"security": {"folderTrust": {"enabled": False}}}:
            return True
    rules = settings_in(Path(cwd, env.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or home / "trustedFolders.json"))
    for path in sorted(rules, key=len, reverse=True):
        covered = os.path.dirname(path) if rules[path] == "TRUST_PARENT" else path
        if Path(os.path.realpath(cwd)).is_relative_to(os.path.realpath(covered)):
            return rules[path] in ("TRUST_FOLDER", "TRUST_PARENT")
    return False
