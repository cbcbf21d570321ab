"""A person's permission profile in Codex's settings. A sandbox on its command line would replace it whole."""

import os
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any

from msgspec import Struct

from host_agent.kinds.flags import take_flag
from host_agent.kinds.history import codex_home
from host_agent.kinds.wiring import common
from host_agent.kinds.wiring.trust import codex_trusts, project_folders

_SYSTEM = Path("/etc/codex/config.toml")
_DENIALS = ("deny", "none")
# What the built-in profile `:workspace` may write to.
_WORKSPACE = {"filesystem": {":workspace_roots": {".": "write"}, ":tmpdir": "write", ":slash_tmp": "write"}}


class Profile(Struct, frozen=True):
    name: str
    rules: common.Settings  # with those of the profiles that it extends

    def read_only(self) -> common.Settings:
        """A profile that denies all that this one does, and writes nowhere."""
        filesystem = _without_writing(self.rules.get("filesystem", {}))
        return {"extends": self.name, "filesystem": filesystem, "network": {"enabled": False}}


def denying_profile(args: Sequence[str], cwd: str, env: Mapping[str, str]) -> Profile | None:
    """The profile that Codex would use by itself, if that denies anything."""
    settings = their_settings(args, cwd, env)
    name, profiles = settings.get("default_permissions"), settings.get("permissions")
    if "sandbox_mode" in settings or not isinstance(name, str) or not isinstance(profiles, dict):
        return None
    rules: common.Settings = {}
    unseen, parent = {":workspace": _WORKSPACE} | profiles, name
    while isinstance(profile := unseen.pop(parent, None), dict):
        rules, parent = common.merge(profile, rules), str(profile.get("extends"))
    return Profile(name, rules) if _denies(rules) else None


def their_settings(args: Sequence[str], cwd: str, env: Mapping[str, str]) -> common.Settings:
    home = codex_home(env, cwd)
    named = [home / f"{name}.config.toml" for name in take_flag(args, {"-p", "--profile"})[0]]
    own: common.Settings = reduce(common.merge, map(_read, [_SYSTEM, home / "config.toml", *named]))
    folders = project_settings(cwd, env) if codex_trusts(cwd, own.get("projects")) else []
    layers = [_read(folder / "config.toml") for folder in reversed(folders)]
    return reduce(common.merge, [*layers, *map(parse, take_flag(args, {"-c", "--config"})[0])], own)


def project_settings(cwd: str, env: Mapping[str, str]) -> list[Path]:
    """The folders of settings that it reads only in a project that is trusted."""
    home = os.path.realpath(codex_home(env, cwd))
    folders = (each / ".codex" for each in project_folders(cwd))
    return [each for each in folders if os.path.isdir(each) and os.path.realpath(each) != home]


def parse(override: str) -> common.Settings:
    key, _, value = override.partition("=")
    # Codex takes a value that is not TOML as a string.
    for text in (override, f"{key}={common.toml(value)}"):
        with suppress(tomllib.TOMLDecodeError):
            return tomllib.loads(text)
    return {}


def _read(path: Path) -> common.Settings:
    """Codex itself tells the person of a file that it can't use."""
    with suppress(OSError, ValueError):
        return tomllib.loads(path.read_text(encoding="utf-8"))
    return {}


def _denies(rules: Any) -> bool:
    return any(map(_denies, rules.values())) if isinstance(rules, dict) else rules in _DENIALS


def _without_writing(rules: Any) -> Any:
    if isinstance(rules, dict):
        return {path: _without_writing(rule) for path, rule in rules.items()}
    return "read" if rules == "write" else rules
