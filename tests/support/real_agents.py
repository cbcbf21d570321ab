"""Installs pinned copies of the real agents, and sets each up to talk to the mock model.

python -m tests.support.real_agents [KIND...]
"""

import fcntl
import json
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec

VERSIONS = {
    "claude": "2.1.358",
    "codex": "0.177.3",
    "gemini": "0.72.0",
    "opencode": "1.19.5",
    "aider": "0.86.2",
    "claude-agent-acp": "0.101.0",
    "codex-acp": "2.13.0",
}
NPM_PACKAGES = {
    "claude": "@anthropic-ai/claude-code",
    "codex": "@openai/codex",
    "gemini": "@google/gemini-cli",
    "opencode": "opencode-ai",
    "claude-agent-acp": "@agentclientprotocol/claude-agent-acp",
    "codex-acp": "@agentclientprotocol/codex-acp",
}
ADAPTERS = {"claude": "claude-agent-acp", "codex": "codex-acp"}  # for the chat interface
KINDS = ("claude", "codex", "gemini", "opencode", "aider")  # the other programs are adapters
TOOLS = Path(__file__).resolve().parents[2] / ".tools" / "agents"
DUMMY_KEY = "sk-mock-00000000000000000000000000"


class Setup(msgspec.Struct, frozen=True):
    env: dict[str, str]
    args: list[str]
    model: str | None


def install(kind) -> Path:
    """The executable of the pinned version, installed on first use."""
    folder = TOOLS / f"{kind}-{VERSIONS[kind]}"
    TOOLS.mkdir(parents=True, exist_ok=True)
    with open(TOOLS / f"{kind}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "installed").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            with tempfile.TemporaryDirectory() as scratch:
                for command in _install_commands(kind, folder):
                    _run(command, _installer_env(scratch))
            (folder / "installed").touch()
    return folder / ("node_modules/.bin" if kind in NPM_PACKAGES else "venv/bin") / kind


def _install_commands(kind, folder):
    if kind in NPM_PACKAGES:
        package = f"{NPM_PACKAGES[kind]}@{VERSIONS[kind]}"
        # An adapter's optional packages are a second copy of its agent.
        lean = ["--omit=optional"] if kind in ADAPTERS.values() else []
        return [["npm", "install", "--prefix", folder, "--no-audit", "--no-fund", *lean, package]]
    python, package = folder / "venv/bin/python", f"aider-chat=={VERSIONS[kind]}"
    venv = [sys.executable, "-m", "venv", folder / "venv"]
    uv = shutil.which("uv", path=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    if uv:  # several times faster than pip on aider's hundred dependencies
        return [[*venv, "--without-pip"], [uv, "pip", "install", "--python", python, package]]
    return [venv, [python, "-m", "pip", "install", "--no-compile", package]]


def _installer_env(scratch):
    # OpenCode's installer writes to HOME.
    kept = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    return kept | {"HOME": scratch, "TMPDIR": scratch}


def _run(command, env):
    done = subprocess.run(command, env=env, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")


def prepare(kind, home: Path, cwd: Path, model_url: str, trusted=True) -> Setup:
    """Write the agent's settings under `home`. Call it again with the same `home` to add a folder."""
    env = _base_env(kind, home)
    setup = _PREPARERS[kind](home, cwd.resolve(), model_url, trusted)
    return Setup(env | setup.env, setup.args, setup.model)


def _base_env(kind, home):
    # A folder of links, so that neither aider's Python nor another copy of an agent comes first on PATH.
    links = home / "bin"
    for folder in (links, home / "tmp", home / "run"):
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    programs = {name: install(name) for name in (kind, ADAPTERS.get(kind, kind))}
    for name, target in (programs | {"node": shutil.which("node")}).items():
        if target and not (links / name).is_symlink():
            (links / name).symlink_to(target)
    return {
        "PATH": f"{links}:/usr/bin:/bin",
        "HOME": str(home),
        "TMPDIR": str(home / "tmp"),
        "XDG_RUNTIME_DIR": str(home / "run"),
        "XDG_CONFIG_HOME": str(home / ".config"),
        "XDG_DATA_HOME": str(home / ".local/share"),
        "XDG_STATE_HOME": str(home / ".local/state"),
        "XDG_CACHE_HOME": str(home / ".cache"),
        "SHELL": "/bin/bash",
        "LANG": "C.UTF-8",
        "TERM": "xterm-256color",
        "COLORTERM": "truecolor",
    }


def _read_json(path):
    return json.loads(path.read_text()) if path.exists() else {}


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def _claude(home, cwd, url, trusted):
    state = _read_json(home / ".claude.json")
    state["hasCompletedOnboarding"] = True
    state["customApiKeyResponses"] = {"approved": [DUMMY_KEY[-20:]], "rejected": []}
    if trusted:
        state.setdefault("projects", {}).setdefault(str(cwd), {})["hasTrustDialogAccepted"] = True
    _write(home / ".claude.json", json.dumps(state))
    env = {
        "ANTHROPIC_API_KEY": DUMMY_KEY,
        "ANTHROPIC_BASE_URL": url,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_TMPDIR": str(home / "tmp"),
    }
    return Setup(env, [], None)


def _codex(home, cwd, url, trusted):
    path = home / ".codex/config.toml"
    config = path.read_text() if path.exists() else ""
    config = config or (
        'model = "mock"\nmodel_provider = "mock"\ncheck_for_update_on_startup = false\n'
        "[analytics]\nenabled = false\n"
        "[features]\nplugins = false\napps = false\n"
        f'[model_providers.mock]\nname = "mock"\nbase_url = "{url}/v1"\n'
        'env_key = "MOCK_API_KEY"\nwire_api = "responses"\n'
    )
    project = f"[projects.{json.dumps(str(cwd), ensure_ascii=False)}]"
    if trusted and project not in config:
        config += f'{project}\ntrust_level = "trusted"\n'
    _write(path, config)
    return Setup({"MOCK_API_KEY": DUMMY_KEY}, [], "mock")


def _gemini(home, cwd, url, trusted):
    path = home / ".gemini/settings.json"
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "model": {"name": "gemini-2.5-flash"},
    }
    _write(path, json.dumps(settings | _read_json(path)))
    env = {"GEMINI_API_KEY": DUMMY_KEY, "GOOGLE_GEMINI_BASE_URL": url}
    if trusted:
        env["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
    return Setup(env, [], "gemini-2.5-flash")


def _opencode(home, cwd, url, trusted):
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": DUMMY_KEY},
        "models": {"mock": {"name": "mock"}, "other": {"name": "other"}},
    }
    config = {"provider": {"mock": provider}, "enabled_providers": ["mock"], "model": "mock/mock"}
    path = home / ".config/opencode/opencode.json"
    _write(path, json.dumps(_read_json(path) | config))
    env = {
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        # Otherwise a plugin makes it wait for the npm registry.
        "npm_config_offline": "true",
    }
    return Setup(env, [], "mock/mock")


def _aider(home, cwd, url, trusted):
    env = {
        "OPENAI_API_KEY": DUMMY_KEY,
        "OPENAI_API_BASE": f"{url}/v1",
        "AIDER_MODEL": "openai/gpt-4o",
        "AIDER_ANALYTICS": "false",
        "AIDER_CHECK_UPDATE": "false",
        "AIDER_SHOW_RELEASE_NOTES": "false",
        "AIDER_SHOW_MODEL_WARNINGS": "false",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    }
    if trusted:  # its first-run question is whether to create a repository
        env["AIDER_GIT"] = "false"
    # A fresh cache keeps it from downloading the list of models.
    known = {"max_input_tokens": 128000, "litellm_provider": "openai", "mode": "chat"}
    models = dict.fromkeys(("gpt-4o", "gpt-4o-mini"), known)
    _write(home / ".aider/caches/model_prices_and_context_window.json", json.dumps(models))
    return Setup(env, [], "openai/gpt-4o")


_PREPARERS = {"claude": _claude, "codex": _codex, "gemini": _gemini, "opencode": _opencode, "aider": _aider}

if __name__ == "__main__":
    with ThreadPoolExecutor(len(VERSIONS)) as pool:
        for program in pool.map(install, sys.argv[1:] or VERSIONS):
            print(program)
