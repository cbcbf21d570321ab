"""What users install: a wheel or a git URL, with pipx or uv."""

import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.features.office.server.visitor import Visitor
from tests.support.servers import program

ROOT = Path(__file__).parents[2]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def wheel(tmp_path):
    run(program("uv"), "build", "--wheel", "--out-dir", tmp_path / "dist", ROOT)
    return next((tmp_path / "dist").glob("*.whl"))


@pytest.fixture
def git_url(tmp_path):
    """A repository of what a commit would hold now."""
    repository = tmp_path / "longwire.git"
    run("git", "init", "--bare", repository)
    git = ("git", "--git-dir", repository, "--work-tree", ROOT)
    run(*git, "add", "--all")
    run(
        *git,
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.com",
        "commit",
        "--no-gpg-sign",
        "-m",
        "all",
    )
    return f"git+{repository.as_uri()}"


def install(installer, source, folder):
    """Returns the folder of its commands."""
    places = {"PIPX_HOME": folder / "pipx", "PIPX_MAN_DIR": folder / "man", "UV_TOOL_DIR": folder / "uv"}
    places |= dict.fromkeys(("PIPX_BIN_DIR", "UV_TOOL_BIN_DIR"), folder / "bin")
    name, *words = installer.split()
    env = os.environ | {variable: str(path) for variable, path in places.items()}
    run(program(name), *words, "--python", program("python"), source, env=env, cwd=folder)
    return folder / "bin"


def assert_the_office_is_served(host):
    visitor = Visitor(host)
    status, _, page = visitor.fetch("/")
    files = re.findall(r'"(/static/[^"]+)"', page.decode())
    assert (status, bool(files)) == (200, True)
    assert {visitor.fetch(file)[0] for file in files} == {200}


@pytest.mark.parametrize(
    ("installer", "source"),
    [
        ("pipx install --backend pip --pip-args=--no-compile", "wheel"),
        ("pipx install --backend uv", "git_url"),
        ("uv tool install", "wheel"),
        ("uv tool install", "git_url"),
    ],
    ids=["pipx, wheel", "pipx, git", "uv, wheel", "uv, git"],
)
def test_an_installed_copy_runs_the_demo_with_its_request_and_the_office(
    request, tmp_path, monkeypatch, host, installer, source
):
    commands = install(installer, request.getfixturevalue(source), tmp_path)
    monkeypatch.setenv("TEST_BIN", str(commands))
    assert Path(host.command()[0]).parent == commands
    run(commands / "longwire-relay", "--version")

    # In the demo an agent asks one on another host, through a relay, and takes the reply as a turn.
    with tempfile.TemporaryDirectory() as short:
        shown = json.loads(host.run("demo", "--json", env={"TMPDIR": short}).stdout)
        assert (shown["redis"], shown["request"]["status"], os.listdir(short)) == ("real", "replied", [])
    assert_the_office_is_served(host)
