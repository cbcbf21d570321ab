"""Where each agent looks for skills, and whether that agent is on this machine."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from host_agent.kind_support.agent_settings import config_of, home_of
from host_agent.kind_support.setting_up import SkillPlace
from host_agent.kinds.adapters import ADAPTERS


def skill_folders(env: Mapping[str, str]) -> dict[Path, list[str]]:
    """Every folder that we know, with the agents found here that read it."""
    places = {name: each.skill_place(env) for name, each in ADAPTERS.items() if each.skill_place}
    folders: dict[Path, list[str]] = {}
    for agent, place in (places | _of_other_programs(env)).items():
        readers = folders.setdefault(place.folder.absolute() / "skills", [])
        if shutil.which(agent, path=env.get("PATH")) or any(map(os.path.isdir, place.traces)):
            readers.append(agent)
    return folders


def _of_other_programs(env: Mapping[str, str]) -> dict[str, SkillPlace]:
    """These take skills, but are no built-in kind."""
    home, config = home_of(env), config_of(env)
    return {
        "kilo": SkillPlace(home / ".agents", [config / "kilo", home / ".kilo", home / ".kilocode"]),
        "devin": SkillPlace(home / ".agents", [config / "devin"]),
        "letta": SkillPlace(home / ".letta", [home / ".letta"]),
    }
