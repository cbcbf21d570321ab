"""Where OpenCode's own settings are."""

from collections.abc import Mapping

from host_agent.kind_support.agent_settings import config_of
from host_agent.kind_support.setting_up import SkillPlace


def skill_place(env: Mapping[str, str]) -> SkillPlace:
    folder = config_of(env) / "opencode"
    return SkillPlace(folder, [folder])
