"""The compose files as Compose reads them."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.support.servers import program

DEPLOY = Path(__file__).resolve().parents[2] / "deploy"


@pytest.fixture
def compose(tmp_path):
    def read(file, **settings):
        # An env file of our own, in place of any deploy/.env that is in use on this machine.
        (tmp_path / "env").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        command = [program("docker-compose"), "--env-file", tmp_path / "env", "-f", DEPLOY / file]
        done = subprocess.run(
            [*command, "config", "--format", "json"],
            env={name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ},
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise ValueError(done.stderr)
        return json.loads(done.stdout)

    return read


@pytest.fixture
def image():
    """The instructions of the Dockerfile's last stage, as lists of what follows each keyword."""
    found = {}
    for line in (DEPLOY / "Dockerfile").read_text().rpartition("\nFROM ")[2].splitlines()[1:]:
        keyword, _, rest = line.partition(" ")
        found.setdefault(keyword, []).append(rest)
    return found
