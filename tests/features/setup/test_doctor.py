import os
import shutil
import subprocess
import time
from types import SimpleNamespace

import pytest

from host_agent.base.home import Home
from host_agent.features.setup.doctor import relay as relay_checks
from host_agent.features.setup.doctor.files import check_files
from host_agent.kinds.catalog import load_kinds
from tests.support.programs import faults, findings


def test_doctor_finds_local_faults_and_its_fixes_work(bare_host, programs):
    host = bare_host()
    assert faults(findings(host)) == {"agents": "warning"}

    kinds = load_kinds({})
    programs.add("claude", f"echo '{kinds['claude'].tested_version} (Claude Code)'")
    programs.add("codex", "echo codex-cli 0.9.0")
    programs.add("gemini", "echo 1000.0.0")
    programs.add("aider", "exit 1")
    (host.home / "keys.json").chmod(0o644)
    host.write_settings("[agents]\nmpc = false")
    found = findings(host)
    assert faults(found) == {
        "folders": "failed",
        "settings": "failed",
        "agent aider": "failed",
        "agent codex": "warning",
        "agent gemini": "warning",
        "skill": "warning",
        "integration": "warning",
    }
    assert "older" in found["agent codex"]["detail"] and "newer" in found["agent gemini"]["detail"]
    assert kinds["codex"].install_hint in found["agent codex"]["fix"]
    assert "line 2" in found["settings"]["detail"]

    subprocess.run(found["folders"]["fix"].split("`")[1], shell=True, check=True)
    host.write_settings("")
    for name in ("skill", "integration"):
        host.json(*found[name]["fix"].split("`")[1].split()[1:])
    (programs.folder / "aider").unlink()
    done = host.run("doctor")
    warned = [line.split()[2] for line in done.stdout.decode().splitlines() if line.startswith("WARNING")]
    assert (done.returncode, warned, done.stdout.count(b"Fix: ")) == (0, ["codex", "gemini"], 2)


def test_doctor_warns_of_a_nearly_full_disk(tmp_path, monkeypatch):
    def states(mebibytes):
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=mebibytes << 20))
        return {check["name"]: check["state"] for check in check_files(Home(str(tmp_path)))}

    assert states(256) == {"folders": "ok", "disk": "ok"}
    assert states(255) == {"folders": "ok", "disk": "warning"}


def test_doctor_names_a_file_that_sudo_has_left_to_another_user(tmp_path, monkeypatch):
    home, stat = Home(str(tmp_path / "my home")), os.stat
    home.create()
    os.close(os.open(home.keys, os.O_CREAT, 0o600))

    def with_other_owner(path, **options):
        found = stat(path, **options)
        return SimpleNamespace(st_uid=found.st_uid + 1, st_mode=found.st_mode) if path == home.keys else found

    monkeypatch.setattr(os, "stat", with_other_owner)
    [fault] = (check for check in check_files(home) if check["state"] == "failed")
    assert fault["fix"] == f"Run `sudo chown -R {os.getuid()} '{home.keys}'`."


@pytest.mark.parametrize(
    ("hours_old", "hours_left", "state"),
    [(80 * 24, 10 * 24, "ok"), (82 * 24, 8 * 24, "warning"), (1, 11, "ok")],
)
def test_doctor_warns_in_the_last_tenth_of_a_certificates_life(hours_old, hours_left, state):
    def in_hours(hours):
        return time.strftime("%b %d %H:%M:%S %Y GMT", time.gmtime(time.time() + hours * 3600))

    certificate = {"notBefore": in_hours(-hours_old), "notAfter": in_hours(hours_left)}
    assert (
        relay_checks._tls(relay_checks.Enrollment("wss://relay.example", None, b""), certificate)["state"]
        == state
    )
