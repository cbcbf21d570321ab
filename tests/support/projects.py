"""Git repositories, and settings written from Python values."""

import json
import subprocess
from pathlib import Path

_ENV = {"PATH": "/usr/local/bin:/usr/bin:/bin:/opt/homebrew/bin", "GIT_CONFIG_NOSYSTEM": "1"}


def git(folder, *words, check=True):
    who = ("-c", "user.name=Test", "-c", "user.email=test@localhost")
    done = subprocess.run(["git", "-C", folder, *who, *words], env=_ENV, capture_output=True, text=True)
    assert done.returncode == 0 or not check, done.stdout + done.stderr
    return done.stdout.strip()


def commit(folder, **files):
    for name, text in files.items():
        Path(folder, name).write_text(text)
    git(folder, "add", "--all")
    git(folder, "commit", "-m", f"Change {', '.join(files)}")


def new_repository(folder, **files):
    git(folder, "init", "--initial-branch", "main")
    commit(folder, **files)


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {toml(item)}" for key, item in value.items()) + "}"
    return (
        f"[{', '.join(map(toml, value))}]"
        if isinstance(value, list)
        else json.dumps(value, ensure_ascii=False)
    )
